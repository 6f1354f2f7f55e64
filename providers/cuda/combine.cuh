/* One value from those of a warp's or a block's threads. The order is fixed, and so are the bits.
 */
#ifndef CUDA_COMBINE_CUH
#define CUDA_COMBINE_CUH

#include "providers/cuda/kernel.cuh"

struct sum_of {
    template <typename T> __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};

/* NaN wins. */
struct max_of {
    template <typename T> __device__ T operator()(T a, T b) const
    {
        return a > b || a != a ? a : b; /* NOLINT(misc-redundant-expression) */
    }
};

/* All 32 threads of a warp call it, and all get the result. T is a number of 4 or 8 bytes. */
template <typename T, typename Combine> __device__ T warp_combine(T value, Combine combine)
{
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    return value;
}

/* The same for a block of whole warps along x. It may be called again at once. */
template <typename T, typename Combine> __device__ T block_combine(T value, Combine combine)
{
    __shared__ T of_warp[WARP_SIZE];
    value = warp_combine(value, combine);
    if (blockDim.x == WARP_SIZE) {
        return value;
    }
    if (threadIdx.x % WARP_SIZE == 0) {
        of_warp[threadIdx.x / WARP_SIZE] = value;
    }
    __syncthreads();
    value = of_warp[0];
    for (unsigned int warp = 1; warp < blockDim.x / WARP_SIZE; warp++) {
        value = combine(value, of_warp[warp]);
    }
    __syncthreads();
    return value;
}

/* The threads of a block that combines `count` values: whole warps, and few idle. */
inline unsigned int threads_for(size_t count)
{
    size_t warps = (count + 4 * WARP_SIZE - 1) / (4 * WARP_SIZE);
    size_t threads = (warps > 0 ? warps : 1) * WARP_SIZE;
    return threads < BLOCK_SIZE ? (unsigned int)threads : BLOCK_SIZE;
}

#endif
