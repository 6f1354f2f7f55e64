/* Saving a decoder as a bundle: which files it reads besides those that its keys name. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/decoder.h>
#include <weft/private.h>

#include "decoder/contract/folder.h"
#include "decoder/files.h"
#include "decoder/status.h"
#include "decoder/text/buffer.h"

/* As weft_bundle_save() takes them. The second of each pair is owned. */
typedef struct companion_list {
    const char **pairs;
    size_t count;
    size_t capacity;
} companion_list;

/* Adds the file `name` of the folder that the first `length` bytes of `folder` name, if it exists.
 */
static weft_status add_companion(companion_list *list, const char *owner, const char *folder,
                                 size_t length, const char *name)
{
    char *path = NULL;
    if (!array_reserve(&list->pairs, &list->capacity, list->count + 3, sizeof *list->pairs) ||
        asprintf(&path, "%.*s/%s", (int)length, folder, name) < 0) {
        return out_of_memory();
    }
    bool exists = false;
    weft_status status = file_look_for(path, &exists);
    if (!exists) {
        free(path);
        return status;
    }
    list->pairs[list->count++] = owner;
    list->pairs[list->count++] = path;
    return WEFT_OK;
}

/* Adds a file, and those of `names` that lie beside it. */
static weft_status add_with(companion_list *list, const char *owner, const char *path,
                            const char *const *names)
{
    const char *slash = strrchr(path, '/');
    size_t length = (size_t)(slash - path);
    TRY(add_companion(list, owner, path, length, slash + 1));
    for (; *names != NULL; names++) {
        TRY(add_companion(list, owner, path, length, *names));
    }
    return WEFT_OK;
}

static weft_status add_export(companion_list *list, const char *owner, const export_folder *folder)
{
    const char *const names[] = {
        "config.json",
        "generation_config.json",
        "preprocessor_config.json",
        "tokenizer_config.json",
        "special_tokens_map.json",
        folder->tokenizer != NULL ? "tokenizer.json" : "vocab.json",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        TRY(add_companion(list, owner, folder->root, strlen(folder->root), names[i]));
    }
    for (model_kind model = 0; model < MODEL_COUNT; model++) {
        if (folder->models[model] != NULL) {
            TRY(add_with(list, owner, folder->models[model], (const char *const[]){NULL}));
        }
    }
    return WEFT_OK;
}

static weft_status add_path(companion_list *list, const char *path)
{
    bool is_folder = false;
    TRY(folder_look_for(path, &is_folder));
    if (is_folder) {
        export_folder folder;
        weft_status status = folder_read(path, &folder);
        status = status == WEFT_OK ? add_export(list, path, &folder) : status;
        folder_clear(&folder);
        return status;
    }
    if (file_has_suffix(path, ".json")) {
        return add_with(
            list, path, path,
            (const char *const[]){"tokenizer_config.json", "special_tokens_map.json", NULL});
    }
    return WEFT_OK;
}

static weft_status save(const weft_options *options, const char *path, companion_list *list)
{
    static const char *const keys[] = {"model", "language_model", "source_vocabulary",
                                       "target_vocabulary"};
    if (!array_reserve(&list->pairs, &list->capacity, 1, sizeof *list->pairs)) {
        return out_of_memory();
    }
    for (size_t key = 0; key < sizeof keys / sizeof *keys; key++) {
        for (size_t i = 0; weft_options_text(options, keys[key], i) != NULL; i++) {
            TRY(add_path(list, weft_options_text(options, keys[key], i)));
        }
    }
    return weft_bundle_save(options, list->pairs, path);
}

weft_status weft_decoder_bundle(const weft_options *options, const char *path)
{
    if (options == NULL || path == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_bundle: an argument is NULL");
    }
    /* A fault is better found now than where the bundle is deployed. */
    weft_decoder *decoder = NULL;
    TRY(weft_decoder_open(options, &decoder));
    weft_decoder_free(decoder);

    companion_list list = {0};
    weft_status status = save(options, path, &list);
    for (size_t i = 1; i < list.count; i += 2) {
        free((void *)list.pairs[i]);
    }
    free(list.pairs);
    return status;
}
