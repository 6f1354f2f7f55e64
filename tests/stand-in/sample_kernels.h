/* Kernels, right and wrong, that try the stand-in itself. Each launches on `stream`. */
#ifndef STAND_IN_SAMPLE_KERNELS_H
#define STAND_IN_SAMPLE_KERNELS_H

#include <cuda_runtime_api.h>

typedef enum sample {
    SAMPLE_NUMBERS,         /* each thread writes its index in the grid */
    SAMPLE_BLOCK_SUMS,      /* the sum of the block's indices */
    SAMPLE_MIRROR,          /* the index of the opposite thread, through shared memory */
    SAMPLE_MIRROR_UNSYNCED, /* the same with no barrier */
    SAMPLE_VOTES,           /* the ballot of the warp's odd lanes, after the last lane has ended */
    SAMPLE_TWO_BARRIERS,
    SAMPLE_MISSING_LANE,
    SAMPLE_MISALIGNED
} sample;

cudaError_t launch_sample(cudaStream_t stream, sample which, unsigned int blocks,
                          unsigned int threads, size_t shared_bytes, unsigned int *results);

#endif
