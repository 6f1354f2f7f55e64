#include "core/model/libarchive.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#define LIBRARY "libarchive.so.13"

struct libarchive_calls libarchive;

static pthread_once_t loading = PTHREAD_ONCE_INIT;
static char problem[512];

static void *note_if_missing(void *found)
{
    if (found == NULL) {
        (void)snprintf(problem, sizeof problem, "%s", dlerror());
    }
    return found;
}

#define FIND(name) libarchive.name = (__typeof__(name) *)note_if_missing(dlsym(handle, #name));

static void load(void)
{
    void *handle = note_if_missing(dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL));
    if (handle != NULL) {
        LIBARCHIVE_CALLS(FIND)
    }
}

weft_status libarchive_load(void)
{
    pthread_once(&loading, load);
    if (problem[0] != '\0') {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "bundles need libarchive: %s", problem);
    }
    return WEFT_OK;
}
