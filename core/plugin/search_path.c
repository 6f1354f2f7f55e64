#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/plugin/loader.h"

/* A folder beside libweft itself. A build tree has one, so it runs without being installed. */
#define BUNDLED_FOLDER "weft-providers"

/* An empty entry is skipped: it does not stand for the current folder. */
static weft_status add_folder(search_path *search, const char *folder, size_t length)
{
    if (length == 0) {
        return WEFT_OK;
    }
    const char *copy = region_format(&search->memory, "%.*s", (int)length, folder);
    if (copy == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(memory_reserve(&search->folders, &search->capacity, search->count + 1, sizeof(char *)));
    search->folders[search->count++] = copy;
    return WEFT_OK;
}

static weft_status add_environment(search_path *search)
{
    const char *rest = secure_getenv("WEFT_PROVIDER_PATH");
    while (rest != NULL && *rest != '\0') {
        size_t length = strcspn(rest, ":");
        TRY(add_folder(search, rest, length));
        rest += length + (rest[length] == ':');
    }
    return WEFT_OK;
}

static weft_status add_bundled(search_path *search)
{
    static const char inside_library = 0;
    Dl_info library;
    if (dladdr(&inside_library, &library) == 0 || library.dli_fname[0] != '/') {
        return WEFT_OK;
    }
    int length = (int)(strrchr(library.dli_fname, '/') - library.dli_fname);
    const char *folder =
        region_format(&search->memory, "%.*s/" BUNDLED_FOLDER, length, library.dli_fname);
    if (folder == NULL) {
        return OUT_OF_MEMORY;
    }
    return access(folder, F_OK) == 0 ? add_folder(search, folder, strlen(folder)) : WEFT_OK;
}

weft_status search_path_read(const weft_options *options, search_path *search)
{
    *search = (search_path){0};
    const char *folder = NULL;
    for (size_t i = 0; (folder = weft_options_text(options, "provider_path", i)) != NULL; i++) {
        TRY(add_folder(search, folder, strlen(folder)));
    }
    TRY(add_environment(search));
    TRY(add_bundled(search));
    return add_folder(search, WEFT_PROVIDER_DIR, strlen(WEFT_PROVIDER_DIR));
}

void search_path_free(search_path *search)
{
    free((void *)search->folders);
    region_free(&search->memory);
    *search = (search_path){0};
}

static weft_status fail_not_found(const search_path *search, const char *name)
{
    weft_fail(WEFT_ERROR_PROVIDER, "there is no %s" PLUGIN_SUFFIX " in", name);
    for (size_t i = 0; i < search->count; i++) {
        weft_fail(WEFT_ERROR_PROVIDER, "%s%s %s", weft_last_error(), i > 0 ? " or" : "",
                  search->folders[i]);
    }
    return weft_fail(WEFT_ERROR_PROVIDER, "%s (`weft providers` lists those that there are)",
                     weft_last_error());
}

weft_status search_path_find(search_path *search, const char *name, const char **path)
{
    if (strchr(name, '/') != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "a provider goes by its name, not by a path; "
                                            "add its folder to provider_path");
    }
    for (size_t i = 0; i < search->count; i++) {
        *path = region_format(&search->memory, "%s/%s" PLUGIN_SUFFIX, search->folders[i], name);
        if (*path == NULL) {
            return OUT_OF_MEMORY;
        }
        if (access(*path, F_OK) == 0) {
            return WEFT_OK;
        }
    }
    return fail_not_found(search, name);
}
