#include "decoder/ensemble.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/contract/roles.h"
#include "decoder/files.h"
#include "decoder/status.h"

/* Role lists, encoders and first models are listed for the members that are files, in order. */
typedef struct listing {
    const weft_options *options;
    size_t model_files;
    size_t all_files; /* with language models */
    size_t next_file;
} listing;

size_t count_items(const weft_options *options, const char *key)
{
    size_t count = 0;
    while (weft_options_text(options, key, count) != NULL) {
        count++;
    }
    return count;
}

/* Adds to `*files` those of a key's paths that are no folders. */
static weft_status count_files(const weft_options *options, const char *key, size_t *files)
{
    for (size_t i = count_items(options, key); i-- > 0;) {
        bool is_folder = false;
        TRY(folder_look_for(weft_options_text(options, key, i), &is_folder));
        *files += !is_folder;
    }
    return WEFT_OK;
}

/* ---- One member ---- */

static void plan_files(const listing *list, const char *path, member_plan *plan)
{
    size_t index = list->next_file;
    plan->paths[MODEL_ENCODER] = weft_options_text(list->options, "encoder", index);
    plan->paths[MODEL_FIRST] = weft_options_text(list->options, "first_model", index);
    plan->paths[MODEL_STEP] = path;
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        const char *text = weft_options_text(list->options, side_name(side), 0);
        size_t count = model_of(side) == MODEL_STEP ? list->all_files : list->model_files;
        plan->roles[side] = (role_lists){text != NULL ? text : "", index, count};
    }
    plan->start_id = -1;
}

static void plan_folder(const export_folder *folder, member_plan *plan)
{
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        plan->paths[model] = folder->models[model];
    }
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        plan->roles[side] = (role_lists){ROLES_BY_NAME, 0, 1};
    }
    plan->limits = folder->limits;
    plan->start_id = folder->start_id;
}

/* What the section says wins over what a folder does. */
static void apply_keys(const weft_options *options, member_plan *plan)
{
    if (count_items(options, "start_id") > 0) {
        plan->start_id = (int64_t)weft_options_number(options, "start_id", 0);
    }
    if (count_items(options, "max_positions") > 0) {
        plan->limits.positions = (size_t)weft_options_number(options, "max_positions", 0);
    }
    if (count_items(options, "max_source_positions") > 0) {
        plan->limits.source_positions =
            (size_t)weft_options_number(options, "max_source_positions", 0);
    }
}

static weft_status find_model(const char *path)
{
    weft_status status = file_find(path);
    if (status == WEFT_ERROR_IO && strchr(path, ',') != NULL) {
        return weft_fail(status,
                         "%s; what stands in one pair of quotes is one path, commas and all",
                         weft_last_error());
    }
    return status;
}

static weft_status add_member(listing *list, const char *path, double weight, ensemble *listed)
{
    bool is_folder = false;
    TRY(folder_look_for(path, &is_folder));
    if (weight != 0) {
        ensemble_entry *entry = &listed->entries[listed->count++];
        if (is_folder) {
            TRY(folder_read(path, &entry->folder));
            plan_folder(&entry->folder, &entry->plan);
        } else {
            TRY(find_model(path));
            plan_files(list, path, &entry->plan);
        }
        entry->plan.weight = weight;
        apply_keys(list->options, &entry->plan);
    }
    list->next_file += !is_folder;
    return WEFT_OK;
}

/* ---- The lists ---- */

static weft_status check_companions(const listing *list, const char *key)
{
    size_t count = count_items(list->options, key);
    if (count != 0 && count != list->model_files) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "model lists %zu files and %s %zu; give one for each file, or none",
                         list->model_files, key, count);
    }
    return WEFT_OK;
}

static double weight_of(const weft_options *options, size_t index)
{
    const char *key = "ensemble_weights";
    return count_items(options, key) > 0 ? weft_options_number(options, key, index) : 1;
}

static weft_status add_models(listing *list, size_t count, ensemble *listed)
{
    size_t weights = count_items(list->options, "ensemble_weights");
    if (weights != 0 && weights != count) {
        return weft_fail(WEFT_ERROR_CONFIG, "ensemble_weights has %zu numbers for %zu step models",
                         weights, count);
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weight_of(list->options, i);
    }
    if (total == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "ensemble_weights are all zero");
    }
    for (size_t i = 0; i < count; i++) {
        const char *path = weft_options_text(list->options, "model", i);
        TRY(add_member(list, path, weight_of(list->options, i) / total, listed));
    }
    return WEFT_OK;
}

static weft_status add_language_models(listing *list, size_t count, ensemble *listed)
{
    const char *key = "language_model_weights";
    size_t weights = count_items(list->options, key);
    if (weights != 1 && weights != count) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s has %zu numbers for %zu language models", key,
                         weights, count);
    }
    size_t first = listed->count;
    for (size_t i = 0; i < count; i++) {
        const char *path = weft_options_text(list->options, "language_model", i);
        TRY(add_member(list, path, weft_options_number(list->options, key, i % weights), listed));
    }
    for (size_t i = first; i < listed->count; i++) {
        if (listed->entries[i].plan.paths[MODEL_ENCODER] != NULL) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "language_model: %s has an encoder; list it under model instead",
                             listed->entries[i].folder.root);
        }
    }
    return WEFT_OK;
}

weft_status ensemble_read(const weft_options *options, ensemble *listed)
{
    size_t models = count_items(options, "model");
    size_t language_models = count_items(options, "language_model");
    *listed = (ensemble){.entries = calloc(models + language_models + 1, sizeof(ensemble_entry))};
    if (listed->entries == NULL) {
        return out_of_memory();
    }
    if (models == 0) {
        return WEFT_OK;
    }
    listing list = {.options = options};
    TRY(count_files(options, "model", &list.model_files));
    list.all_files = list.model_files;
    TRY(count_files(options, "language_model", &list.all_files));
    TRY(check_companions(&list, "encoder"));
    TRY(check_companions(&list, "first_model"));
    TRY(add_models(&list, models, listed));
    return add_language_models(&list, language_models, listed);
}

void ensemble_clear(ensemble *listed)
{
    for (size_t i = 0; i < listed->count; i++) {
        folder_clear(&listed->entries[i].folder);
    }
    free(listed->entries);
    *listed = (ensemble){0};
}
