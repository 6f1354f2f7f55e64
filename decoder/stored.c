/* Finding the description of a decoder from the path that a user gives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weft/decoder.h>

#include "decoder/contract/folder.h"
#include "decoder/files.h"
#include "decoder/status.h"

#define WHAT_WOULD_DO                                                                              \
    "give the folder of a Hugging Face export, a bundle, or an INI file with a [decoder] section"

static weft_status select_only_decoder(weft_options *options)
{
    const char *name = weft_options_section(options, "decoder", 0);
    const char *other = weft_options_section(options, "decoder", 1);
    if (name == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "there is no [decoder] section");
    }
    if (other != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "there are several decoders, such as \"%s\" and \"%s\"; give this file "
                         "as the configuration, and choose one by name",
                         name, other);
    }
    return weft_options_select(options, "decoder", name);
}

static weft_status read_file(const char *path, weft_options **options)
{
    TRY(weft_options_open(path, options));
    weft_status status = select_only_decoder(*options);
    if (status != WEFT_OK) {
        weft_options_free(*options);
        *options = NULL;
    }
    return failing_in(path, status);
}

/* The model is read when the decoder opens. It is set while `model` is no list, to keep commas. */
static weft_status name_model(const char *path, weft_options **options)
{
    TRY(weft_options_open(NULL, options));
    weft_status status = weft_options_set(*options, "model", path);
    if (status == WEFT_OK) {
        status = weft_options_select(*options, "decoder", NULL);
    }
    if (status != WEFT_OK) {
        weft_options_free(*options);
        *options = NULL;
    }
    return status;
}

/* A bundle holds a weft.ini too, but one that may not say how this machine is to run it. */
static weft_status read_stored(const char *path, bool is_folder, weft_options **options)
{
    char *inner = NULL;
    if (asprintf(&inner, "%s%sweft.ini", path, path[strlen(path) - 1] == '/' ? "" : "/") < 0) {
        return out_of_memory();
    }
    bool has_config = false;
    weft_status status = file_look_for(inner, &has_config);
    const bool is_bundle = has_config && !is_folder;
    const bool is_export = is_folder && !has_config;
    if (status == WEFT_OK) {
        status = is_bundle || is_export ? name_model(path, options)
                                        : read_file(is_folder ? inner : path, options);
    }
    free(inner);
    return status;
}

weft_status weft_decoder_read_options(const char *path, weft_options **options)
{
    if (options != NULL) {
        *options = NULL;
    }
    if (path == NULL || options == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_read_options: an argument is NULL");
    }
    bool is_folder = false;
    TRY(folder_look_for(path, &is_folder));
    if (*path != '\0' && is_folder) {
        return read_stored(path, true, options);
    }
    weft_status found = file_find(path);
    if (found != WEFT_OK) {
        return weft_fail(found == WEFT_ERROR_MEMORY ? found : WEFT_ERROR_IO, "%s; " WHAT_WOULD_DO,
                         weft_last_error());
    }
    if (file_has_suffix(path, ".onnx") || file_has_suffix(path, ".json")) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s: this file alone does not say how to decode; " WHAT_WOULD_DO, path);
    }
    return read_stored(path, false, options);
}
