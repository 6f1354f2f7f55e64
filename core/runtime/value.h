/* The inside of a weft_value. */
#ifndef CORE_RUNTIME_VALUE_H
#define CORE_RUNTIME_VALUE_H

#include <stdatomic.h>

#include "core/base/tensor.h"
#include "core/plugin/plugin.h"

/* In place of a tensor's rank: a sequence of `count` items, and an optional value that is absent.
 */
#define RANK_SEQUENCE (-2)
#define RANK_ABSENT (-3)

struct weft_value {
    atomic_size_t references;
    provider *device; /* a reference to the one whose memory holds the elements, or NULL */
    bool owns_device_memory;
    weft_release_fn *release; /* for the elements of a wrapped value */
    void *release_user;
    struct value_pool *pool; /* where it goes back to, or NULL to be freed */
    size_t size_class;
    size_t most_count; /* that weft_value_resize() may give it */
    weft_value *next_idle;
    weft_tensor
        tensor; /* a sequence's `data` is an array of values, which may have NULLs at first */
};

/* A value with room for `bytes` at `tensor.data`. The caller sets the rest of the tensor. */
weft_status value_allocate(provider *device, size_t bytes, weft_value **made);
void value_destroy(weft_value *unused);

/* Gives a value the type and shape of another tensor, and keeps its own data. */
void value_describe(weft_value *result, const weft_tensor *shape);

/* Makes `*holder` a reference to `item` in place of the one it had. Either may be NULL. */
static inline void value_hold(weft_value **holder, weft_value *item)
{
    weft_value *old = *holder;
    *holder = weft_value_retain(item);
    weft_value_release(old);
}

/* A sequence whose items the caller then fills in. */
weft_status value_new_sequence(weft_type type, size_t count, weft_value **made);

#endif
