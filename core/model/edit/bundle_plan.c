#include "core/model/edit/bundle_plan.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/config/bundled.h"
#include "core/config/options.h"
#include "core/config/text.h"
#include "core/model/bundle.h"
#include "core/model/document.h"
#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"
#include "core/model/edit/staged_file.h"

/* ---- Files ---- */

/* `*added` is NULL if it was there already. */
static weft_status add_member(bundle_plan *plan, const char *folder, const char *within,
                              const char *source, bundle_member **added)
{
    *added = NULL;
    const char *path = region_format(&plan->memory, "%s/%s", folder, within);
    const char *name = path != NULL ? bundle_member_name(path, &plan->memory) : NULL;
    bundle_member *member = region_new(&plan->memory, 1, sizeof *member);
    if (name == NULL || member == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(error_context(mapping_add(&plan->mappings, source), "%s", source));
    *member = (bundle_member){name, source, plan->mappings, NULL};
    const bundle_member *earlier = table_get(&plan->members, name, strlen(name));
    if (earlier != NULL) {
        bool is_same = earlier->file->device == member->file->device &&
                       earlier->file->inode == member->file->inode;
        return is_same ? WEFT_OK
                       : weft_fail(WEFT_ERROR_CONFIG, "%s and %s would have one name in the bundle",
                                   earlier->source, source);
    }
    *(plan->last != NULL ? &plan->last->next : &plan->first) = member;
    plan->last = member;
    *added = member;
    return table_put(&plan->members, name, strlen(name), member);
}

typedef struct model_files {
    bundle_plan *plan;
    const char *folder; /* in the bundle */
    const char *source;
    table locations;
} model_files;

static weft_status add_external_data(void *user, void *tensor)
{
    model_files *model = user;
    const char *location = document_external_location(tensor);
    if (!is_external(tensor) || table_get(&model->locations, location, strlen(location)) != NULL) {
        return WEFT_OK;
    }
    if (!path_stays_within(location)) {
        return weft_fail(WEFT_ERROR_MODEL, "%s: the data location \"%s\" leads out of its folder",
                         model->source, location);
    }
    TRY(table_put(&model->locations, location, strlen(location), tensor));
    int length = (int)(base_name(model->source) - model->source);
    const char *source =
        region_format(&model->plan->memory, "%.*s%s", length, model->source, location);
    bundle_member *added = NULL;
    return source != NULL ? add_member(model->plan, model->folder, location, source, &added)
                          : OUT_OF_MEMORY;
}

/* A file that reads as a model brings its external data along. */
static weft_status add_file(bundle_plan *plan, const char *folder, const char *source)
{
    bundle_member *added = NULL;
    TRY(add_member(plan, folder, base_name(source), source, &added));
    if (added == NULL) {
        return WEFT_OK;
    }
    document stored = {0};
    model_files model = {.plan = plan, .folder = folder, .source = source};
    weft_status status = document_open_memory(&stored, added->file->content);
    if (status == WEFT_OK) {
        status = visit_all(stored.tree, &onnx__tensor_proto__descriptor, add_external_data, &model);
    } else if (status != WEFT_ERROR_MEMORY) {
        status = WEFT_OK;
    }
    table_free(&model.locations);
    document_close(&stored);
    return status;
}

/* Folders are numbered, so that files stay side by side and nothing tells where they came from. */
static weft_status name_folder(bundle_plan *plan, const char *path, size_t length, char **name)
{
    *name = table_get(&plan->folders, path, length);
    if (*name != NULL) {
        return WEFT_OK;
    }
    *name = region_format(&plan->memory, "%zu", plan->folders.count + 1);
    return *name != NULL ? table_put(&plan->folders, path, length, *name) : OUT_OF_MEMORY;
}

/* Adds what a key's path names, and gives the path within the bundle that stands for it. */
static weft_status add_path(bundle_plan *plan, const char *path, const char *const *companions,
                            const char **within)
{
    bool has_companions = false;
    bool is_file = false;
    for (const char *const *pair = companions; pair[0] != NULL; pair += 2) {
        has_companions |= strcmp(pair[0], path) == 0;
        is_file |= strcmp(pair[0], path) == 0 && strcmp(pair[1], path) == 0;
    }
    is_file |= !has_companions;
    char *folder = NULL;
    size_t length = is_file ? (size_t)(base_name(path) - path) : strlen(path);
    TRY(name_folder(plan, path, length, &folder));
    if (is_file) {
        TRY(add_file(plan, folder, path));
    }
    for (const char *const *pair = companions; pair[0] != NULL; pair += 2) {
        if (strcmp(pair[0], path) == 0) {
            TRY(add_file(plan, folder, pair[1]));
        }
    }
    *within = is_file ? region_format(&plan->memory, "%s/%s", folder, base_name(path)) : folder;
    return *within != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

/* ---- The configuration ---- */

/* A stream in memory that cannot grow says so only by what a write returns. */
static weft_status check_write(int result)
{
    return result >= 0 ? WEFT_OK : weft_fail(WEFT_ERROR_MEMORY, "out of memory");
}

static weft_status write_item(FILE *stream, const config_key *key, const char *text)
{
    size_t length = strlen(text);
    bool is_bare = length > 0 && strpbrk(text, key->is_list ? ",;#\"'" : ";#\"'") == NULL &&
                   text_blank(text) == 0 && text_blank(text + length - 1) == 0;
    const char *quote = is_bare ? "" : strchr(text, '"') == NULL ? "\"" : "'";
    if (strpbrk(text, "\r\n") != NULL || (!is_bare && strchr(text, *quote) != NULL)) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s: an INI file cannot hold \"%s\"", key->name, text);
    }
    return check_write(fprintf(stream, " %s%s%s", quote, text, quote));
}

static weft_status write_key(bundle_plan *plan, FILE *stream, const config_key *key,
                             const setting *given, const char *const *companions)
{
    TRY(check_write(fprintf(stream, "%s =", key->name)));
    for (size_t i = 0; i < given->count; i++) {
        const char *text = given->items[i].text;
        if (key->type == KEY_PATH) {
            TRY(add_path(plan, text, companions, &text));
        }
        TRY(check_write(fputs(i > 0 ? "," : "", stream)));
        TRY(write_item(stream, key, text));
    }
    return check_write(fputc('\n', stream));
}

weft_status bundle_plan_make(const weft_options *options, const char *const *companions,
                             bundle_plan *plan)
{
    FILE *stream = open_memstream(&plan->config, &plan->config_size);
    if (stream == NULL) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    const char *name = options_selected_name(options);
    weft_status status =
        check_write(fprintf(stream, "[decoder %s]\n", name != NULL ? name : "model"));
    for (size_t i = 0; i < config_key_count && status == WEFT_OK; i++) {
        const config_key *key = &config_keys[i];
        const setting *given = options_given(options, key->name);
        if (given != NULL && key_is_bundled(key)) {
            status = write_key(plan, stream, key, given, companions);
        }
    }
    bool is_whole = fclose(stream) == 0 && plan->config != NULL;
    return is_whole ? status : weft_fail(WEFT_ERROR_MEMORY, "out of memory");
}

void bundle_plan_clear(bundle_plan *plan)
{
    free(plan->config);
    mapping_free_all(plan->mappings);
    table_free(&plan->members);
    table_free(&plan->folders);
    region_free(&plan->memory);
}
