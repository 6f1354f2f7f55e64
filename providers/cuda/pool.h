/*
 * Device memory. cudaMalloc() is slow and cudaFree() waits for the whole device, so freed blocks
 * are kept for the next request of about their size. Any thread may call, with the device current.
 */
#ifndef CUDA_POOL_H
#define CUDA_POOL_H

#include <pthread.h>

#include "providers/cuda/cuda_provider.h"

#define MOST_IDLE_BLOCKS 64

typedef struct memory_pool {
    pthread_mutex_t lock;
    void *taken;                               /* a tsearch() tree of blocks, by address */
    struct pool_block *idle[MOST_IDLE_BLOCKS]; /* the longest idle first */
    size_t idle_count;
    size_t idle_bytes;
} memory_pool;

/* A block counts against its owner's limit until it is given back, which no work may outlast. */
weft_status pool_take(memory_pool *pool, cuda_instance *owner, size_t bytes, void **memory);
void pool_give_back(memory_pool *pool, cuda_instance *owner, void *memory);

/* Frees the idle blocks. */
void pool_trim(memory_pool *pool);

#endif
