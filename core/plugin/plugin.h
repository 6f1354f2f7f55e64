/* Providers: loaded once in a process, and opened for each session. */
#ifndef CORE_PLUGIN_PLUGIN_H
#define CORE_PLUGIN_PLUGIN_H

#include <stdatomic.h>
#include <stdbool.h>

#include <weft/provider.h>
#include <weft/weft.h>

#include "core/base/table.h"

/* A loaded shared object, with the host's own copies of its structs. It is never unloaded. */
typedef struct plugin {
    char *name;
    char *path;
    void *handle;
    char *failure; /* why `load` failed, which is not tried twice; or NULL */
    weft_provider descriptor;
    size_t option_count;
    weft_option *options;
    size_t kernel_count;
    size_t kernel_capacity;
    weft_kernel *kernels;   /* by domain, then op, then as registered; `domain` is never NULL */
    weft_compiler compiler; /* `claims` is NULL without the extension */
    weft_kernel partition_kernel;
    weft_kernel wrapper_kernel; /* `run` is NULL without the extension */
    weft_device device;         /* `allocate` is NULL without the extension */
    struct plugin *next;
} plugin;

/* The kernels registered for an operator, whatever their opsets. */
const weft_kernel *plugin_kernels(const plugin *module, const char *domain, const char *op,
                                  size_t *count);

/* A plugin opened with one session's options. Device memory that outlives the session holds it. */
typedef struct provider {
    const plugin *module;
    void *instance;
    digest identity;       /* of the plugin and its options */
    int32_t device_number; /* or -1 if the plugin numbers no devices */
    atomic_size_t references;

    /* While its session loads. */
    struct provider *next; /* in the list */
    weft_type weights;     /* what the `weights` key asks for */
    bool lacked_memory;    /* for an offer, so that it declined a node that it might take */
} provider;

static inline bool provider_is_device(const provider *owner)
{
    return owner->module->device.allocate != NULL;
}

static inline bool provider_is_wrapper(const provider *owner)
{
    return owner != NULL && owner->module->wrapper_kernel.run != NULL;
}

/* The device in whose memory a provider works, or NULL for the host. */
static inline provider *memory_of(provider *owner)
{
    return owner != NULL && provider_is_device(owner) ? owner : NULL;
}

/* Whether two devices, or the host as NULL, can use each other's pointers. */
static inline bool same_memory(const provider *a, const provider *b)
{
    if (a == b || a == NULL || b == NULL) {
        return a == b;
    }
    if (a->device_number >= 0) {
        return a->module == b->module && a->device_number == b->device_number;
    }
    return a->identity.low == b->identity.low && a->identity.high == b->identity.high;
}

/* A weft_memory is a provider with a device. */
static inline provider *device_of(weft_memory *memory)
{
    return (provider *)memory;
}

provider *provider_retain(provider *owner);
void provider_release(provider *owner);

/* The usable providers of a session, in order of priority. */
typedef struct provider_list {
    size_t count;
    provider **items;
    provider
        *assistant; /* where all of those are devices, cpu-blas for shape arithmetic; or NULL */
} provider_list;

/*
 * Opens those that the `providers` key names. One that cannot be used gives a warning, or an error
 * if `strict` is set or none is left. A wrong option is always an error.
 */
weft_status providers_open(const weft_options *options, provider_list *list);
void providers_close(provider_list *list);

#endif
