/* Values, and the pool from which runs take their results. */
#ifndef CORE_RUNTIME_VALUE_H
#define CORE_RUNTIME_VALUE_H

#include <stdatomic.h>

#include "core/base/tensor.h"

typedef struct value_pool value_pool;

struct weft_value {
    atomic_size_t references;
    value_pool *pool; /* where it goes back to, or NULL to be freed */
    size_t size_class;
    weft_value *next_idle;
    weft_tensor tensor;
};

weft_status value_pool_create(value_pool **pool);

/* Ends the owner's use. The pool itself lasts until its last value is released. */
void value_pool_close(value_pool *pool);

/* Frees the idle values. */
void value_pool_trim(value_pool *pool);

/* A value with room for `bytes` at `tensor.data`. The caller sets the rest of the tensor. */
weft_status value_pool_take(value_pool *pool, size_t bytes, weft_value **taken);

#endif
