#include "core/runtime/value_pool.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/base/memory.h"

/* Sizes go in four steps to each doubling, so that a cache that grows by a token seldom moves. */
#define SMALLEST_LOG2 8
#define CLASS_COUNT (4 * (64 - SMALLEST_LOG2))

/* Idle bytes that are not worth giving back. */
#define IDLE_ALLOWANCE ((size_t)1 << 20)

struct value_pool {
    lock_id lock;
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
    (*pool)->lock = lock_for_object();
    (*pool)->device = device;
    return WEFT_OK;
}

/* Takes every idle value out, as a list to destroy once the lock is released. */
static weft_value *remove_idle(value_pool *pool)
{
    weft_value *removed = NULL;
    for (size_t i = 0; i < CLASS_COUNT && pool->idle_bytes > 0; i++) {
        while (pool->idle[i] != NULL) {
            weft_value *idle = pool->idle[i];
            pool->idle[i] = idle->next_idle;
            pool->idle_bytes -= class_bytes(i);
            idle->next_idle = removed;
            removed = idle;
        }
    }
    return removed;
}

static void destroy_all(weft_value *removed)
{
    while (removed != NULL) {
        weft_value *next = removed->next_idle;
        value_destroy(removed);
        removed = next;
    }
}

/* Unlocks the pool, and frees it if nothing needs it any more. */
static void leave_pool(value_pool *pool)
{
    weft_value *removed = pool->closed ? remove_idle(pool) : NULL;
    bool finished = pool->closed && pool->live_bytes == 0;
    lock_release(pool->lock);
    destroy_all(removed);
    if (finished) {
        free(pool);
    }
}

void value_pool_close(value_pool *pool)
{
    if (pool != NULL) {
        lock_acquire(pool->lock);
        pool->closed = true;
        leave_pool(pool);
    }
}

void value_pool_trim(value_pool *pool)
{
    lock_acquire(pool->lock);
    weft_value *removed = remove_idle(pool);
    pool->peak_bytes = pool->live_bytes;
    lock_release(pool->lock);
    destroy_all(removed);
}

static void count_as_live(value_pool *pool, size_t size_class)
{
    pool->live_bytes += class_bytes(size_class);
    if (pool->live_bytes > pool->peak_bytes) {
        pool->peak_bytes = pool->live_bytes;
    }
}

/* An idle value of the class, or NULL. */
static weft_value *reuse(value_pool *pool, size_t size_class)
{
    weft_value *removed = NULL;
    lock_acquire(pool->lock);
    weft_value *idle = pool->idle[size_class];
    if (idle != NULL) {
        pool->idle[size_class] = idle->next_idle;
        pool->idle_bytes -= class_bytes(size_class);
        atomic_init(&idle->references, 1);
        count_as_live(pool, size_class);
    } else if (pool->idle_bytes > pool->peak_bytes + IDLE_ALLOWANCE) {
        removed = remove_idle(pool); /* sizes that have gone out of use must not pile up */
    }
    lock_release(pool->lock);
    destroy_all(removed);
    return idle;
}

weft_status value_pool_take(value_pool *pool, size_t bytes, weft_value **taken)
{
    size_t size_class = class_of(bytes);
    *taken = reuse(pool, size_class);
    if (*taken != NULL) {
        return WEFT_OK;
    }
    TRY(value_allocate(pool->device, class_bytes(size_class), taken));
    (*taken)->pool = pool;
    (*taken)->size_class = size_class;
    lock_acquire(pool->lock);
    count_as_live(pool, size_class);
    lock_release(pool->lock);
    return WEFT_OK;
}

void value_pool_return(weft_value *unused)
{
    value_pool *pool = unused->pool;
    lock_acquire(pool->lock);
    unused->next_idle = pool->idle[unused->size_class];
    pool->idle[unused->size_class] = unused;
    pool->live_bytes -= class_bytes(unused->size_class);
    pool->idle_bytes += class_bytes(unused->size_class);
    leave_pool(pool);
}
