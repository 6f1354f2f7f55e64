#include "core/plugin/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/model/mapping.h"

#define ENTRY_SYMBOL "weft_provider_entry"
#define NO_REASON "it failed without giving a reason"

typedef const weft_provider *entry_fn(void);

/* Under LOCK_PLUGINS. */
static plugin *loaded_plugins;

/* The dynamic linker maps what the header promises, and dies of SIGBUS if the file is shorter. */
static weft_status check_complete(byte_span content)
{
    ElfW(Ehdr) header;
    if (content.size < sizeof header || memcmp(content.bytes, ELFMAG, SELFMAG) != 0) {
        return weft_fail(WEFT_ERROR_PROVIDER, "not a provider: it is not a shared object");
    }
    memcpy(&header, content.bytes, sizeof header);
    if (header.e_ehsize == sizeof header && header.e_shoff > content.size) {
        return weft_fail(WEFT_ERROR_PROVIDER, "the file is truncated");
    }
    return WEFT_OK;
}

static weft_status open_library(const char *path, void **handle)
{
    mapping *file = NULL;
    weft_status status = mapping_add(&file, path);
    if (status == WEFT_OK) {
        status = check_complete(file->content);
    }
    mapping_free_all(file);
    TRY(status == WEFT_ERROR_IO ? WEFT_ERROR_PROVIDER : status);

    /* Binding now turns a missing symbol into an error here, and not a crash in a run. */
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (*handle == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it, or a library that it needs, does not load: %s",
                         dlerror());
    }
    return WEFT_OK;
}

static weft_status read_descriptor(plugin *module, const char *name, const char *path)
{
    module->name = memory_text(name);
    module->path = memory_text(path);
    if (module->name == NULL || module->path == NULL) {
        return OUT_OF_MEMORY;
    }
    entry_fn *entry = (entry_fn *)dlsym(module->handle, ENTRY_SYMBOL);
    if (entry == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "not a provider: it does not export " ENTRY_SYMBOL);
    }
    return plugin_describe(module, entry());
}

static void forget(plugin *module)
{
    free(module->name);
    free(module->path);
    free(module->options);
    free(module->kernels);
    free(module);
}

/* Once `load` has run, whatever came of it, the library stays. */
static weft_status add_plugin(void *handle, const char *name, const char *path, plugin **added)
{
    plugin *module = memory_new(1, sizeof *module);
    if (module == NULL) {
        dlclose(handle);
        return OUT_OF_MEMORY;
    }
    module->handle = handle;
    weft_status status = read_descriptor(module, name, path);
    if (status != WEFT_OK) {
        forget(module);
        dlclose(handle);
        return status;
    }
    status = plugin_register(module);
    if (status != WEFT_OK) {
        module->failure = status != WEFT_ERROR_MEMORY ? memory_text(weft_last_error()) : NULL;
        if (module->failure == NULL) {
            forget(module);
            return OUT_OF_MEMORY;
        }
    }
    module->next = loaded_plugins;
    loaded_plugins = module;
    *added = module;
    return WEFT_OK;
}

/* By handle, since several paths can lead to one library. */
static weft_status find_or_add(const char *name, const char *path, plugin **module)
{
    void *handle = NULL;
    TRY(open_library(path, &handle));
    for (*module = loaded_plugins; *module != NULL; *module = (*module)->next) {
        if ((*module)->handle == handle) {
            dlclose(handle);
            return WEFT_OK;
        }
    }
    return add_plugin(handle, name, path, module);
}

weft_status plugin_load(const char *name, const char *path, const plugin **module)
{
    plugin *found = NULL;
    lock_acquire(LOCK_PLUGINS);
    weft_status status = find_or_add(name, path, &found);
    lock_release(LOCK_PLUGINS);
    if (status == WEFT_OK && found->failure != NULL) {
        status = weft_fail(WEFT_ERROR_PROVIDER, "%s", found->failure);
    }
    *module = status == WEFT_OK ? found : NULL;
    return error_context(status, "%s", path);
}

weft_status plugin_probe(const plugin *module)
{
    const char *problem = module->descriptor.probe != NULL ? module->descriptor.probe() : NULL;
    return problem != NULL ? weft_fail(WEFT_ERROR_PROVIDER, "%s", problem) : WEFT_OK;
}

void plugin_expect_failure(void)
{
    weft_fail(WEFT_OK, NO_REASON);
}

weft_status plugin_explain(weft_status status, size_t errors_before)
{
    bool is_silent = status != WEFT_OK && error_count() == errors_before;
    return is_silent ? weft_fail(status, NO_REASON) : status;
}
