#include "providers/cuda/combine.cuh"

extern "C" {
#include "tests/stand-in/sample_kernels.h"
}

static __global__ void numbers(unsigned int *results)
{
    results[first_item()] = (unsigned int)first_item();
}

static __global__ void block_sums(unsigned int *results)
{
    results[first_item()] = block_combine((unsigned int)first_item(), sum_of());
}

template <bool synchronized> static __global__ void mirror(unsigned int *results)
{
    unsigned int *shared = dynamic_shared<unsigned int>();
    shared[threadIdx.x] = threadIdx.x;
    if (synchronized) {
        __syncthreads();
    }
    results[first_item()] = shared[blockDim.x - 1 - threadIdx.x];
}

static __global__ void votes(unsigned int *results)
{
    if (threadIdx.x % WARP_SIZE != WARP_SIZE - 1) {
        results[first_item()] = __ballot_sync(WHOLE_WARP, (int)(threadIdx.x % 2));
    }
}

static __global__ void two_barriers(unsigned int *results)
{
    if (threadIdx.x == 0) {
        __syncthreads();
        results[0] = 0;
    } else {
        __syncthreads();
    }
}

static __global__ void missing_lane(unsigned int *results)
{
    if (threadIdx.x > 0) {
        results[threadIdx.x] = __shfl_sync(WHOLE_WARP, threadIdx.x, 0);
    }
    __syncthreads();
}

static __global__ void misaligned(unsigned int *results)
{
    auto *vector = reinterpret_cast<uint4 *>(results + 1);
    results[0] = vector->x;
}

cudaError_t launch_sample(cudaStream_t stream, sample which, unsigned int blocks,
                          unsigned int threads, size_t shared_bytes, unsigned int *results)
{
    static void (*const kernels[])(unsigned int *) = {
        numbers, block_sums,   mirror<true>, mirror<false>,
        votes,   two_barriers, missing_lane, misaligned,
    };
    cudaLaunchConfig_t config = {};
    config.gridDim = blocks;
    config.blockDim = threads;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernels[which], results);
}
