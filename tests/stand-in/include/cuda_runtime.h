/* Stands in for the toolkit's header of this name: with it, a C++ compiler takes CUDA kernels. */
#ifndef STAND_IN_CUDA_RUNTIME_H
#define STAND_IN_CUDA_RUNTIME_H

#include "grid.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))

/* Blocks run one after another. Unlike `static`, this may follow `extern` too. */
#define __shared__ thread_local

#define threadIdx (static_cast<const uint3 &>(stand_in_running.thread))
#define blockIdx (static_cast<const uint3 &>(stand_in_running.block))
static const uint3 &blockDim = stand_in_running.threads;
static const uint3 &gridDim = stand_in_running.blocks;

struct dim3 : uint3 {
    constexpr dim3(unsigned int along_x = 1, unsigned int along_y = 1, unsigned int along_z = 1)
        : uint3{along_x, along_y, along_z}
    {
    }
};

/* Kernels are compiled to trap on a misaligned access, as the hardware does. */
struct alignas(8) float2 {
    float x, y;
};

struct alignas(16) float4 {
    float x, y, z, w;
};

struct alignas(8) uint2 {
    unsigned int x, y;
};

struct alignas(16) uint4 {
    unsigned int x, y, z, w;
};

#include "device_functions.h"

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

template <typename Target> uintptr_t as_pointer(Target *argument)
{
    return reinterpret_cast<uintptr_t>(argument);
}

template <typename Other> uintptr_t as_pointer(const Other & /* argument */)
{
    return 0;
}

template <typename... Parameters>
cudaError_t launch_converted(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                             Parameters... arguments)
{
    auto packed = [=](stand_in_kernel *erased) {
        reinterpret_cast<void (*)(Parameters...)>(erased)(arguments...);
    };
    using packed_type = decltype(packed);
    static_assert(sizeof packed <= 4096, "a kernel's arguments are limited to 4 KB");
    static_assert(__is_trivially_copyable(packed_type), "arguments are copied as bytes");

    stand_in_grid grid = {};
    grid.blocks = config->gridDim;
    grid.threads = config->blockDim;
    grid.shared_bytes = config->dynamicSmemBytes;
    grid.kernel = reinterpret_cast<stand_in_kernel *>(kernel);
    grid.call = [](stand_in_kernel *erased, const void *copy) {
        (*static_cast<const packed_type *>(copy))(erased);
    };
    const uintptr_t pointers[] = {as_pointer(arguments)..., 0};
    grid.pointers = pointers;
    grid.pointer_count = sizeof...(arguments);
#if __has_builtin(__builtin_clear_padding)
    /* In a copy: after an array of padded structs, GCC 12 clears the wrong bytes. */
    packed_type cleared = packed;
    __builtin_clear_padding(&cleared);
    grid.without_padding = &cleared;
#endif
    return stand_in_launch(config->stream, &grid, &packed, sizeof packed);
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               const Arguments &...arguments)
{
    return launch_converted<Parameters...>(config, kernel, arguments...);
}

#endif
