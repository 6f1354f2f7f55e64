#include "core/model/libarchive.h"

#include <dlfcn.h>
#include <stdbool.h>

#include "core/base/lock.h"

#define LIBRARY "libarchive.so.13"

struct libarchive_calls libarchive;

/* Under LOCK_LIBARCHIVE. A failure may pass, as a lack of memory does, so each call tries again. */
static bool is_loaded;

static weft_status fail_to_load(void)
{
    return weft_fail(WEFT_ERROR_UNSUPPORTED, "bundles need libarchive: %s", dlerror());
}

static void *find(void *handle, const char *name, weft_status *status)
{
    void *found = dlsym(handle, name);
    if (found == NULL) {
        *status = fail_to_load();
    }
    return found;
}

#define FIND(name) libarchive.name = (__typeof__(name) *)find(handle, #name, &status);

static weft_status load(void)
{
    void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL) {
        return fail_to_load();
    }
    weft_status status = WEFT_OK;
    LIBARCHIVE_CALLS(FIND)
    return status;
}

weft_status libarchive_load(void)
{
    lock_acquire(LOCK_LIBARCHIVE);
    weft_status status = is_loaded ? WEFT_OK : load();
    is_loaded = status == WEFT_OK;
    lock_release(LOCK_LIBARCHIVE);
    return status;
}
