/* Where runs take their results from, so that they need no allocator. Any thread may use one. */
#ifndef CORE_RUNTIME_VALUE_POOL_H
#define CORE_RUNTIME_VALUE_POOL_H

#include "core/runtime/value.h"

typedef struct value_pool value_pool;

/* For the memory of `device`, or the host's. The device must outlive value_pool_close(). */
weft_status value_pool_create(provider *device, value_pool **pool);

/* Ends the owner's use. The pool itself lasts until its last value is released. */
void value_pool_close(value_pool *pool);

/* Frees the idle values. */
void value_pool_trim(value_pool *pool);

/* As value_allocate(). */
weft_status value_pool_take(value_pool *pool, size_t bytes, weft_value **taken);

/* Takes back a value whose last reference has gone. */
void value_pool_return(weft_value *unused);

#endif
