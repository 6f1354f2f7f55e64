/*
 * What every .cu file needs. Such a file holds only kernels and their launchers, and a C++ compiler
 * builds it for the tests' stand-in too: launch with the functions here, never with <<< >>>.
 */
#ifndef CUDA_KERNEL_CUH
#define CUDA_KERNEL_CUH

#include <cuda_runtime.h>

extern "C" {
#include "providers/cuda/stream.h"
}

constexpr unsigned int WARP_SIZE = 32;
constexpr unsigned int WHOLE_WARP = 0xffffffffU;
constexpr unsigned int BLOCK_SIZE = 256; /* threads, unless a kernel has a reason */

/* ---- Launching ---- */

struct launch_shape {
    dim3 blocks;
    dim3 threads;
    size_t shared_bytes = 0; /* for dynamic_shared(); with the static ones, at most 48 KB */
};

/* Arguments are copied, 4 KB at most. Zero a struct's unused pointers. */
template <typename... Parameters, typename... Arguments>
weft_status launch(cuda_stream *stream, void (*kernel)(Parameters...), launch_shape shape,
                   const Arguments &...arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = shape.blocks;
    config.blockDim = shape.threads;
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = stream->queue;
    return check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/* `wanted` blocks, or as many as keep the device busy. The kernel steps by the grid's size. */
inline unsigned int blocks_for(const cuda_stream *stream, size_t wanted)
{
    size_t most = (size_t)stream->multiprocessors * 32;
    return (unsigned int)(wanted < most ? wanted : most);
}

/*
 * For `count` independent items, which may be none. The kernel gets `count` first, and loops:
 *     for (size_t i = first_item(); i < count; i += item_step())
 */
template <typename... Parameters, typename... Arguments>
weft_status launch_items(cuda_stream *stream, void (*kernel)(size_t, Parameters...), size_t count,
                         const Arguments &...arguments)
{
    if (count == 0) {
        return WEFT_OK;
    }
    unsigned int threads = count < BLOCK_SIZE ? (unsigned int)count : BLOCK_SIZE;
    unsigned int blocks = blocks_for(stream, (count + threads - 1) / threads);
    return launch(stream, kernel, {blocks, threads}, count, arguments...);
}

/* ---- Within a kernel ---- */

__device__ inline size_t first_item()
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline size_t item_step()
{
    return (size_t)gridDim.x * blockDim.x;
}

/* An index, or the last one below `end`. Unlike a branch, it lets several loads wait together. */
template <typename T> __device__ T up_to(T index, T end)
{
    return index < end ? index : end - 1;
}

extern __shared__ uint4 dynamic_shared_memory[];

/* The launch's `shared_bytes`, aligned to 16. */
template <typename T> __device__ T *dynamic_shared()
{
    return reinterpret_cast<T *>(dynamic_shared_memory);
}

/*
 * Fails the run at its next wait. Later kernels still run until then, so the caller must go on to
 * write harmless values, and every kernel must check the indices that it follows.
 */
__device__ inline void report_fault(fault_site site, int64_t first, int64_t second = 0,
                                    int64_t third = 0, int64_t fourth = 0)
{
    if (atomicCAS(&site.record->site, 0U, site.number) == 0) {
        site.record->values[0] = first;
        site.record->values[1] = second;
        site.record->values[2] = third;
        site.record->values[3] = fourth;
    }
}

#endif
