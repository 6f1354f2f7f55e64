#include "core/runtime/value.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/memory.h"

/* A value's elements follow it in the same allocation. */
#define HEADER_BYTES                                                                               \
    ((sizeof(weft_value) + MEMORY_ALIGNMENT - 1) / MEMORY_ALIGNMENT * MEMORY_ALIGNMENT)

/* Sizes go in four steps to each doubling, so that a cache that grows by a token seldom moves. */
#define SMALLEST_LOG2 8
#define CLASS_COUNT (4 * (64 - SMALLEST_LOG2))

/* Idle bytes that are not worth giving back. */
#define IDLE_ALLOWANCE ((size_t)1 << 20)

struct value_pool {
    pthread_mutex_t lock;
    bool closed;
    size_t live_bytes;
    size_t peak_bytes;
    size_t idle_bytes;
    weft_value *idle[CLASS_COUNT];
};

static size_t class_bytes(size_t size_class)
{
    return (4 + size_class % 4) << (size_class / 4 + SMALLEST_LOG2 - 2);
}

static size_t class_of(size_t bytes)
{
    if (bytes <= class_bytes(0)) {
        return 0;
    }
    size_t log2 = 63 - (size_t)__builtin_clzll(bytes - 1);
    return (log2 - SMALLEST_LOG2) * 4 + ((bytes - 1) >> (log2 - 2)) - 3;
}

static weft_value *allocate_value(size_t bytes)
{
    weft_value *fresh = memory_aligned(HEADER_BYTES + bytes);
    if (fresh != NULL) {
        *fresh = (weft_value){.references = 1, .tensor.size = sizeof fresh->tensor};
        fresh->tensor.data = (char *)fresh + HEADER_BYTES;
    }
    return fresh;
}

/* ---- The pool ---- */

weft_status value_pool_create(value_pool **pool)
{
    *pool = memory_new(1, sizeof **pool);
    if (*pool == NULL) {
        return OUT_OF_MEMORY;
    }
    (*pool)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return WEFT_OK;
}

static void free_idle(value_pool *pool)
{
    for (size_t i = 0; i < CLASS_COUNT && pool->idle_bytes > 0; i++) {
        while (pool->idle[i] != NULL) {
            weft_value *idle = pool->idle[i];
            pool->idle[i] = idle->next_idle;
            pool->idle_bytes -= class_bytes(i);
            free(idle);
        }
    }
}

/* Unlocks the pool, and frees it if nothing needs it any more. */
static void leave_pool(value_pool *pool)
{
    if (pool->closed) {
        free_idle(pool);
    }
    bool finished = pool->closed && pool->live_bytes == 0;
    pthread_mutex_unlock(&pool->lock);
    if (finished) {
        pthread_mutex_destroy(&pool->lock);
        free(pool);
    }
}

void value_pool_close(value_pool *pool)
{
    if (pool != NULL) {
        pthread_mutex_lock(&pool->lock);
        pool->closed = true;
        leave_pool(pool);
    }
}

void value_pool_trim(value_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    free_idle(pool);
    pool->peak_bytes = pool->live_bytes;
    pthread_mutex_unlock(&pool->lock);
}

static weft_value *reuse_or_allocate(value_pool *pool, size_t size_class)
{
    weft_value *found = pool->idle[size_class];
    if (found != NULL) {
        pool->idle[size_class] = found->next_idle;
        pool->idle_bytes -= class_bytes(size_class);
        atomic_init(&found->references, 1);
        return found;
    }

    /* Sizes that have gone out of use must not pile up. */
    if (pool->idle_bytes > pool->peak_bytes + IDLE_ALLOWANCE) {
        free_idle(pool);
    }
    found = allocate_value(class_bytes(size_class));
    if (found != NULL) {
        found->pool = pool;
        found->size_class = size_class;
    }
    return found;
}

weft_status value_pool_take(value_pool *pool, size_t bytes, weft_value **taken)
{
    size_t size_class = class_of(bytes);
    pthread_mutex_lock(&pool->lock);
    *taken = reuse_or_allocate(pool, size_class);
    if (*taken != NULL) {
        pool->live_bytes += class_bytes(size_class);
        if (pool->live_bytes > pool->peak_bytes) {
            pool->peak_bytes = pool->live_bytes;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return *taken != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static void return_to_pool(weft_value *value)
{
    value_pool *pool = value->pool;
    pthread_mutex_lock(&pool->lock);
    value->next_idle = pool->idle[value->size_class];
    pool->idle[value->size_class] = value;
    pool->live_bytes -= class_bytes(value->size_class);
    pool->idle_bytes += class_bytes(value->size_class);
    leave_pool(pool);
}

/* ---- Values ---- */

weft_status weft_value_create(weft_type type, size_t rank, const int64_t *dims, const void *data,
                              weft_value **value)
{
    *value = NULL;
    if (rank > 0 && dims == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a value of rank %zu needs dims", rank);
    }
    weft_tensor shape;
    TRY(tensor_init(&shape, type, rank, dims));
    size_t bytes = tensor_bytes(&shape);
    weft_value *fresh = allocate_value(bytes);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    shape.data = fresh->tensor.data;
    fresh->tensor = shape;
    if (data == NULL) {
        memset(shape.data, 0, bytes);
    } else {
        memcpy(shape.data, data, bytes);
    }
    *value = fresh;
    return WEFT_OK;
}

weft_value *weft_value_retain(weft_value *value)
{
    if (value != NULL) {
        atomic_fetch_add_explicit(&value->references, 1, memory_order_relaxed);
    }
    return value;
}

void weft_value_release(weft_value *value)
{
    if (value == NULL ||
        atomic_fetch_sub_explicit(&value->references, 1, memory_order_acq_rel) > 1) {
        return;
    }
    if (value->pool != NULL) {
        return_to_pool(value);
    } else {
        free(value);
    }
}

weft_type weft_value_type(const weft_value *value)
{
    return value->tensor.type;
}

size_t weft_value_rank(const weft_value *value)
{
    return (size_t)value->tensor.rank;
}

const int64_t *weft_value_dims(const weft_value *value)
{
    return value->tensor.dims;
}

size_t weft_value_count(const weft_value *value)
{
    return value->tensor.count;
}

void *weft_value_data(const weft_value *value)
{
    return value->tensor.data;
}
