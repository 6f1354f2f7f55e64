#include "providers/cuda/pool.h"

#include <search.h>
#include <string.h>

#define GRANULE ((size_t)256) /* what cudaMalloc() aligns to */
#define MOST_IDLE_BYTES ((size_t)256 << 20)

typedef struct pool_block {
    void *address;
    size_t size;
    size_t charged; /* to its owner: the request, so that the limit does not depend on history */
} pool_block;

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const pool_block *)a)->address;
    uintptr_t second = (uintptr_t)((const pool_block *)b)->address;
    return (first > second) - (first < second);
}

static void destroy_block(pool_block *block)
{
    warn_cuda(cudaFree(block->address), "free device memory");
    host->free(block);
}

/* ---- Idle blocks ---- */

static pool_block *remove_idle(memory_pool *pool, size_t position)
{
    pool_block *block = pool->idle[position];
    pool->idle_count--;
    pool->idle_bytes -= block->size;
    memmove((void *)&pool->idle[position], (void *)&pool->idle[position + 1],
            (pool->idle_count - position) * sizeof(pool_block *));
    return block;
}

static void keep_idle(memory_pool *pool, pool_block *block)
{
    if (block->size > MOST_IDLE_BYTES) {
        destroy_block(block);
        return;
    }
    while (pool->idle_count == MOST_IDLE_BLOCKS ||
           pool->idle_bytes + block->size > MOST_IDLE_BYTES) {
        destroy_block(remove_idle(pool, 0));
    }
    pool->idle[pool->idle_count++] = block;
    pool->idle_bytes += block->size;
}

static void destroy_idle(memory_pool *pool)
{
    while (pool->idle_count > 0) {
        destroy_block(remove_idle(pool, pool->idle_count - 1));
    }
}

/* The smallest that fits and wastes no more than a quarter, or NULL. */
static pool_block *reuse_idle(memory_pool *pool, size_t size)
{
    size_t best = pool->idle_count;
    size_t best_size = size + size / 4;
    for (size_t i = 0; i < pool->idle_count; i++) {
        if (pool->idle[i]->size >= size && pool->idle[i]->size <= best_size) {
            best = i;
            best_size = pool->idle[i]->size;
        }
    }
    return best < pool->idle_count ? remove_idle(pool, best) : NULL;
}

/* ---- Taking and giving back ---- */

static weft_status fail_to_allocate(cudaError_t error, size_t size)
{
    size_t available = 0;
    size_t total = 0;
    if (error != cudaErrorMemoryAllocation || cudaMemGetInfo(&available, &total) != cudaSuccess) {
        return check_cuda(error, "allocate device memory");
    }
    return host->fail(WEFT_ERROR_MEMORY,
                      "out of device memory: %zu bytes were needed, and %zu of %zu are free", size,
                      available, total);
}

static weft_status new_block(memory_pool *pool, size_t size, pool_block **block)
{
    *block = host->allocate(1, sizeof **block);
    if (*block == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    (*block)->size = size;
    cudaError_t error = cudaMalloc(&(*block)->address, size);
    if (error == cudaErrorMemoryAllocation && pool->idle_count > 0) {
        destroy_idle(pool);
        error = cudaMalloc(&(*block)->address, size);
    }
    if (error != cudaSuccess) {
        host->free(*block);
        *block = NULL;
        return fail_to_allocate(error, size);
    }
    return WEFT_OK;
}

static weft_status take_block(memory_pool *pool, cuda_instance *owner, size_t bytes, void **memory)
{
    if (bytes > owner->memory_limit - owner->memory_used) {
        return host->fail(WEFT_ERROR_MEMORY,
                          "out of device memory: %zu bytes were needed, and %zu of the %zu that "
                          "memory_limit allows are in use",
                          bytes, owner->memory_used, owner->memory_limit);
    }
    size_t size = bytes > GRANULE ? (bytes + GRANULE - 1) / GRANULE * GRANULE : GRANULE;
    pool_block *block = reuse_idle(pool, size);
    weft_status status = block == NULL ? new_block(pool, size, &block) : WEFT_OK;
    if (block == NULL) {
        return status;
    }
    if (tsearch(block, &pool->taken, compare_addresses) == NULL) {
        keep_idle(pool, block);
        return host->fail(WEFT_ERROR_MEMORY, "out of memory");
    }
    block->charged = bytes;
    owner->memory_used += bytes;
    *memory = block->address;
    return WEFT_OK;
}

weft_status pool_take(memory_pool *pool, cuda_instance *owner, size_t bytes, void **memory)
{
    pthread_mutex_lock(&pool->lock);
    weft_status status = take_block(pool, owner, bytes, memory);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void pool_give_back(memory_pool *pool, cuda_instance *owner, void *memory)
{
    const pool_block wanted = {.address = memory};
    pthread_mutex_lock(&pool->lock);
    pool_block **found = tfind(&wanted, &pool->taken, compare_addresses);
    if (found != NULL) {
        pool_block *block = *found;
        tdelete(block, &pool->taken, compare_addresses);
        owner->memory_used -= block->charged;
        keep_idle(pool, block);
    }
    pthread_mutex_unlock(&pool->lock);
}

void pool_trim(memory_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    destroy_idle(pool);
    pthread_mutex_unlock(&pool->lock);
}
