/* What the stand-in's C++ headers need of its library to run a kernel. */
#ifndef STAND_IN_GRID_H
#define STAND_IN_GRID_H

#include <stdbool.h>
#include <stdint.h>

#include "cuda_runtime_api.h"

typedef struct uint3 {
    unsigned int x, y, z;
} uint3;

typedef void stand_in_kernel(void);

typedef struct stand_in_grid {
    uint3 blocks;
    uint3 threads;
    size_t shared_bytes;
    stand_in_kernel *kernel;
    void (*call)(stand_in_kernel *kernel, const void *arguments); /* runs one thread */
    const void *without_padding; /* NULL, or the arguments to search for pointers */
    const uintptr_t *pointers;   /* each argument that is itself a pointer, and 0 for the others */
    size_t pointer_count;
} stand_in_grid;

STAND_IN_API cudaError_t stand_in_launch(cudaStream_t stream, const stand_in_grid *grid,
                                         const void *arguments, size_t size);

/* One thread of one kernel runs at a time in the whole process. This is where it is. */
typedef struct stand_in_position {
    uint3 thread;
    uint3 block;
    uint3 threads;
    uint3 blocks;
    unsigned int lane;
} stand_in_position;

extern __attribute__((visibility("default"))) stand_in_position stand_in_running;

/* Waits for the block's threads, which must all be at `line`. Returns how many voted yes. */
STAND_IN_API unsigned int stand_in_barrier(int line, bool vote);

/* These wait for the lanes in `mask`. */
STAND_IN_API uint64_t stand_in_shuffle(unsigned int mask, uint64_t value, unsigned int source);
STAND_IN_API unsigned int stand_in_ballot(unsigned int mask, bool vote);

#endif
