#include "decoder/contract/folder.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "decoder/files.h"
#include "decoder/status.h"

#define SUBFOLDER "/onnx"

/* A decoder without a cache is the last resort. */
/* clang-format off */
#define LAYOUTS(ending) \
    {"encoder_model" ending, NULL, "decoder_model_merged" ending}, \
    {"encoder_model" ending, "decoder_model" ending, "decoder_with_past_model" ending}, \
    {"encoder_model" ending, NULL, "model" ending}, \
    {"encoder_model" ending, NULL, "decoder_model" ending}
/* clang-format on */

/* The first that is whole is taken. Optimum's quantiser gives its files the second ending. */
static const struct layout {
    const char *encoder;
    const char *first;
    const char *step;
} layouts[] = {LAYOUTS(".onnx"), LAYOUTS("_quantized.onnx")};

/* ---- Files ---- */

/* Sets `*lacked_memory` if the answer is in doubt. */
static bool has_file(const char *folder, const char *name, bool *lacked_memory)
{
    char path[PATH_MAX];
    bool exists = false;
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path) {
        *lacked_memory |= file_look_for(path, &exists) != WEFT_OK;
    }
    return exists;
}

/* `*path` is NULL if there is no such file. The caller frees it, also after a failure. */
static weft_status find_file(const char *folder, const char *name, char **path)
{
    *path = NULL;
    bool lacked_memory = false;
    if (name == NULL || !has_file(folder, name, &lacked_memory)) {
        return lacked_memory ? out_of_memory() : WEFT_OK;
    }
    if (asprintf(path, "%s/%s", folder, name) < 0) {
        *path = NULL;
        return out_of_memory();
    }
    return file_find(*path);
}

weft_status folder_look_for(const char *path, bool *is_folder)
{
    struct stat facts;
    bool lacked_memory = false;
    *is_folder = has_file(path, "config.json", &lacked_memory) ||
                 (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode));
    return lacked_memory ? out_of_memory() : WEFT_OK;
}

static const struct layout *layout_in(const char *folder, bool *lacked_memory)
{
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++) {
        const struct layout *layout = &layouts[i];
        if (has_file(folder, layout->step, lacked_memory) &&
            (layout->first == NULL || has_file(folder, layout->first, lacked_memory))) {
            return layout;
        }
    }
    return NULL;
}

static weft_status no_models(const char *path, bool *lacked_memory)
{
    const char *advice = "`optimum-cli export onnx` writes them";
    if (has_file(path, "model.safetensors", lacked_memory) ||
        has_file(path, "pytorch_model.bin", lacked_memory)) {
        advice = "it holds PyTorch's weights, which `optimum-cli export onnx` converts";
    } else if (has_file(path, "decoder_with_past_model.onnx", lacked_memory)) {
        advice = "decoder_with_past_model.onnx cannot take the first step";
    } else if (has_file(path, "encoder_model.onnx", lacked_memory)) {
        advice = "an encoder alone generates no text, and runs with `weft run`";
    }
    return weft_fail(WEFT_ERROR_CONFIG,
                     "%s has no model.onnx, decoder_model_merged.onnx or decoder_model.onnx; %s",
                     path, advice);
}

static weft_status find_models(const char *path, const char *subfolder, export_folder *folder,
                               bool *lacked_memory)
{
    const char *place = layout_in(path, lacked_memory) != NULL ? path : subfolder;
    const struct layout *layout = layout_in(place, lacked_memory);
    if (layout == NULL) {
        return no_models(path, lacked_memory);
    }
    const char *encoder =
        has_file(place, layout->encoder, lacked_memory) ? layout->encoder : layouts[0].encoder;
    TRY(find_file(place, encoder, &folder->models[MODEL_ENCODER]));
    TRY(find_file(place, layout->first, &folder->models[MODEL_FIRST]));
    return find_file(place, layout->step, &folder->models[MODEL_STEP]);
}

/* Cuts a last "/onnx" off `path`, and tells whether an export is there. */
static bool rises_to_root(char *path, bool *lacked_memory)
{
    char *last = strrchr(path, '/');
    if (last == NULL || strcmp(last, SUBFOLDER) != 0) {
        return false;
    }
    *last = '\0';
    return has_file(path, "config.json", lacked_memory);
}

/* The models may lie a level below the rest, and either folder may be the one that is named. */
static weft_status find_root(const char *path, const char *subfolder, char **root,
                             bool *lacked_memory)
{
    char above[PATH_MAX];
    (void)snprintf(above, sizeof above, "%s", path);
    if (has_file(path, "config.json", lacked_memory)) {
        *root = strdup(path);
    } else if (has_file(subfolder, "config.json", lacked_memory)) {
        *root = strdup(subfolder);
    } else if (rises_to_root(above, lacked_memory) ||
               (realpath(path, above) != NULL && rises_to_root(above, lacked_memory))) {
        *root = strdup(above);
    } else {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s has neither a weft.ini nor the config.json of a Hugging Face export",
                         path);
    }
    return *root != NULL ? WEFT_OK : out_of_memory();
}

static weft_status find_files(const char *given, export_folder *folder, bool *lacked_memory)
{
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/') {
        length--;
    }
    char path[PATH_MAX];
    char subfolder[PATH_MAX + sizeof SUBFOLDER];
    (void)snprintf(path, sizeof path, "%.*s", (int)length, given);
    (void)snprintf(subfolder, sizeof subfolder, "%s" SUBFOLDER, path);
    TRY(find_root(path, subfolder, &folder->root, lacked_memory));
    TRY(find_models(path, subfolder, folder, lacked_memory));
    folder->only_encodes = folder->models[MODEL_ENCODER] == NULL &&
                           has_file(folder->root, "preprocessor_config.json", lacked_memory);
    return find_file(folder->root, "tokenizer.json", &folder->tokenizer);
}

/* `*object` is NULL if there is no such file. */
static weft_status read_json(const char *folder, const char *name, json_t **object)
{
    char *path = NULL;
    weft_status status = find_file(folder, name, &path);
    if (status == WEFT_OK && path != NULL) {
        status = file_read_json(path, object);
    }
    free(path);
    return status;
}

/* ---- The configuration ---- */

/* The first of the keys, which end with NULL, to hold a count; else 0. */
static size_t first_count(const json_t *config, const char *const *keys)
{
    for (; *keys != NULL; keys++) {
        json_int_t count = json_integer_value(json_object_get(config, *keys));
        if (count > 0) {
            return (size_t)count;
        }
    }
    return 0;
}

#define FIRST_COUNT(config, ...) first_count(config, (const char *const[]){__VA_ARGS__, NULL})

static model_limits read_limits(const json_t *config)
{
    model_limits limits = {
        .words = FIRST_COUNT(config, "decoder_vocab_size", "tgt_vocab_size", "vocab_size"),
        .source_words = FIRST_COUNT(config, "src_vocab_size", "vocab_size"),
    };
    /* Relative positions have no end, whatever length the model was trained at. */
    if (json_object_get(config, "relative_attention_num_buckets") == NULL) {
        limits.positions = FIRST_COUNT(config, "max_target_positions", "max_position_embeddings",
                                       "n_positions", "max_seq_len");
        limits.source_positions = FIRST_COUNT(config, "max_position_embeddings", "n_positions");
    }
    return limits;
}

static int64_t read_start_id(const export_folder *folder, const json_t *config)
{
    const json_t *files[] = {folder->generation, config};
    const char *keys[] = {"decoder_start_token_id", "bos_token_id"};
    for (size_t key = folder->models[MODEL_ENCODER] != NULL ? 0 : 1; key < 2; key++) {
        for (size_t file = 0; file < 2; file++) {
            const json_t *id = json_object_get(files[file], keys[key]);
            if (json_is_integer(id) && json_integer_value(id) >= 0) {
                return json_integer_value(id);
            }
        }
    }
    return -1;
}

/* A classifier or a masked model has the same inputs and outputs as a decoder without a cache. */
static weft_status check_task(const export_folder *folder, const json_t *config)
{
    if (json_is_true(json_object_get(config, "is_encoder_decoder")) &&
        folder->models[MODEL_ENCODER] == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s: config.json describes an encoder and a decoder, but there is no "
                         "encoder_model.onnx beside %s",
                         folder->root, folder->models[MODEL_STEP]);
    }
    static const char *const others[] = {"MaskedLM", "Classification", "QuestionAnswering",
                                         "MultipleChoice"};
    const char *name =
        json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    for (size_t i = 0; name != NULL && i < sizeof others / sizeof others[0]; i++) {
        if (strstr(name, others[i]) != NULL && folder->models[MODEL_ENCODER] == NULL) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED,
                             "%s holds a %s, which generates no text; it runs with `weft run`",
                             folder->root, name);
        }
    }
    return WEFT_OK;
}

static weft_status read_configuration(export_folder *folder, json_t *config)
{
    TRY(check_task(folder, config));
    TRY(read_json(folder->root, "generation_config.json", &folder->generation));
    if (folder->generation == NULL) {
        folder->generation = json_incref(config);
    }
    folder->limits = read_limits(config);
    folder->start_id = read_start_id(folder, config);
    return WEFT_OK;
}

weft_status folder_read(const char *path, export_folder *folder)
{
    *folder = (export_folder){0};
    bool lacked_memory = false;
    weft_status status = find_files(path, folder, &lacked_memory);
    TRY(lacked_memory ? out_of_memory() : status);
    json_t *config = NULL;
    TRY(read_json(folder->root, "config.json", &config));
    status = read_configuration(folder, config);
    json_decref(config);
    return status;
}

void folder_clear(export_folder *folder)
{
    free(folder->root);
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        free(folder->models[model]);
    }
    free(folder->tokenizer);
    json_decref(folder->generation);
    *folder = (export_folder){0};
}
