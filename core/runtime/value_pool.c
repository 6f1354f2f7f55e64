#include "core/runtime/value_pool.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/base/error.h"
#include "core/base/memory.h"

/* Sizes go in four steps to each doubling, so that a cache that grows by a token seldom moves. */
#define SMALLEST_LOG2 8
#define CLASS_COUNT (4 * (64 - SMALLEST_LOG2))

/* Idle bytes that are not worth giving back. */
#define IDLE_ALLOWANCE ((size_t)1 << 20)

struct value_pool {
    pthread_mutex_t lock;
    provider *device;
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

weft_status value_pool_create(provider *device, value_pool **pool)
{
    *pool = memory_new(1, sizeof **pool);
    if (*pool == NULL) {
        return OUT_OF_MEMORY;
    }
    (*pool)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    (*pool)->device = device;
    return WEFT_OK;
}

static void free_idle(value_pool *pool)
{
    for (size_t i = 0; i < CLASS_COUNT && pool->idle_bytes > 0; i++) {
        while (pool->idle[i] != NULL) {
            weft_value *idle = pool->idle[i];
            pool->idle[i] = idle->next_idle;
            pool->idle_bytes -= class_bytes(i);
            value_destroy(idle);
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

static weft_status reuse_or_allocate(value_pool *pool, size_t size_class, weft_value **taken)
{
    *taken = pool->idle[size_class];
    if (*taken != NULL) {
        pool->idle[size_class] = (*taken)->next_idle;
        pool->idle_bytes -= class_bytes(size_class);
        atomic_init(&(*taken)->references, 1);
        return WEFT_OK;
    }

    /* Sizes that have gone out of use must not pile up. */
    if (pool->idle_bytes > pool->peak_bytes + IDLE_ALLOWANCE) {
        free_idle(pool);
    }
    TRY(value_allocate(pool->device, class_bytes(size_class), taken));
    (*taken)->pool = pool;
    (*taken)->size_class = size_class;
    return WEFT_OK;
}

weft_status value_pool_take(value_pool *pool, size_t bytes, weft_value **taken)
{
    size_t size_class = class_of(bytes);
    pthread_mutex_lock(&pool->lock);
    weft_status status = reuse_or_allocate(pool, size_class, taken);
    if (status == WEFT_OK) {
        pool->live_bytes += class_bytes(size_class);
        if (pool->live_bytes > pool->peak_bytes) {
            pool->peak_bytes = pool->live_bytes;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void value_pool_return(weft_value *unused)
{
    value_pool *pool = unused->pool;
    pthread_mutex_lock(&pool->lock);
    unused->next_idle = pool->idle[unused->size_class];
    pool->idle[unused->size_class] = unused;
    pool->live_bytes -= class_bytes(unused->size_class);
    pool->idle_bytes += class_bytes(unused->size_class);
    leave_pool(pool);
}
