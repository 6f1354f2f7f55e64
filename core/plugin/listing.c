/* Who runs which operators: the core, and every provider on the search path, working or not. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/graph/lower/lower.h"
#include "core/plugin/loader.h"
#include "core/runtime/builtin.h"

/* Its memory is that of the search path. */
typedef struct listing {
    search_path search;
    table seen; /* names; as when one is opened, the first folder that has it wins */
    weft_provider_fn *callback;
    void *user;
} listing;

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static weft_status list_operators(region *memory, const plugin *module, weft_provider_info *info)
{
    const char **names = region_new(memory, module->kernel_count, sizeof *names);
    if (names == NULL) {
        return OUT_OF_MEMORY;
    }
    size_t count = 0;
    for (size_t i = 0; i < module->kernel_count; i++) {
        const weft_kernel *kernel = &module->kernels[i];
        const char *name = region_format(memory, "%s%s%s", kernel->domain,
                                         kernel->domain[0] != '\0' ? "::" : "", kernel->op);
        if (name == NULL) {
            return OUT_OF_MEMORY;
        }
        if (count == 0 || strcmp(names[count - 1], name) != 0) {
            names[count++] = name;
        }
    }
    qsort((void *)names, count, sizeof *names, compare_texts);
    info->operator_count = count;
    info->operators = names;
    return WEFT_OK;
}

static weft_status report_provider(listing *state, const char *name, const char *path)
{
    weft_provider_info info = {.size = sizeof info, .name = name, .path = path};
    const plugin *module = NULL;
    weft_status status = plugin_load(name, path, &module);
    if (status == WEFT_OK) {
        const char *description = module->descriptor.description;
        info.description = description != NULL ? description : "";
        TRY(list_operators(&state->search.memory, module, &info));
        status = plugin_probe(module);
    }
    if (status != WEFT_OK) {
        info.problem = region_text(&state->search.memory, weft_last_error());
        if (info.problem == NULL || status == WEFT_ERROR_MEMORY) {
            return OUT_OF_MEMORY;
        }
    }
    state->callback(state->user, &info);
    return WEFT_OK;
}

static weft_status visit_file(listing *state, const char *folder, const char *file)
{
    size_t length = strlen(file) - strlen(PLUGIN_SUFFIX);
    if (table_get(&state->seen, file, length) != NULL) {
        return WEFT_OK;
    }
    char *name = region_format(&state->search.memory, "%.*s", (int)length, file);
    const char *path = region_format(&state->search.memory, "%s/%s", folder, file);
    if (name == NULL || path == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(table_put(&state->seen, name, length, name));
    return report_provider(state, name, path);
}

static int is_plugin_file(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix != NULL && strcmp(suffix, PLUGIN_SUFFIX) == 0;
}

static weft_status visit_folder(listing *state, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_plugin_file, alphasort);
    if (count < 0 && errno == ENOMEM) {
        return weft_fail(WEFT_ERROR_MEMORY, "%s: out of memory", folder);
    }
    if (count < 0 && errno != ENOENT) {
        log_message(WEFT_LOG_WARNING, "cannot look for providers in %s: %m", folder);
    }
    weft_status status = WEFT_OK;
    for (int i = 0; i < count; i++) {
        if (status == WEFT_OK) {
            status = visit_file(state, folder, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

weft_status weft_list_providers(const weft_options *options, weft_provider_fn *callback, void *user)
{
    if (callback == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_list_providers: the callback is NULL");
    }
    weft_options *defaults = NULL;
    if (options == NULL) {
        TRY(weft_options_open(NULL, &defaults));
    }
    listing state = {.callback = callback, .user = user};
    weft_status status = search_path_read(options != NULL ? options : defaults, &state.search);
    for (size_t i = 0; status == WEFT_OK && i < state.search.count; i++) {
        status = visit_folder(&state, state.search.folders[i]);
    }
    table_free(&state.seen);
    search_path_free(&state.search);
    weft_options_free(defaults);
    return status;
}

/* ---- The core ---- */

static weft_status list_core(region *memory, weft_provider_info *info)
{
    size_t builtins = 0;
    size_t lowered = 0;
    while (builtin_operator(builtins) != NULL) {
        builtins++;
    }
    while (lowered_operator(lowered) != NULL) {
        lowered++;
    }
    const char **names = region_new(memory, builtins + lowered, sizeof *names);
    TRY(names != NULL ? WEFT_OK : OUT_OF_MEMORY);
    for (size_t i = 0; i < builtins + lowered; i++) {
        const char *name = i < builtins ? builtin_operator(i) : lowered_operator(i - builtins);
        const char *dot = strrchr(name, '.');
        names[i] = dot != NULL ? region_format(memory, "%.*s::%s", (int)(dot - name), name, dot + 1)
                               : name;
        TRY(names[i] != NULL ? WEFT_OK : OUT_OF_MEMORY);
    }
    info->operator_count = builtins + lowered;
    info->operators = names;
    qsort((void *)names, info->operator_count, sizeof *names, compare_texts);
    return WEFT_OK;
}

weft_status weft_describe_core(weft_provider_fn *callback, void *user)
{
    if (callback == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_describe_core: the callback is NULL");
    }
    weft_provider_info info = {sizeof info, "core", "", .description = "the core of Weft"};
    region memory = {0};
    weft_status status = list_core(&memory, &info);
    if (status == WEFT_OK) {
        callback(user, &info);
    }
    region_free(&memory);
    return status;
}
