/* The floating types. The two of 16 bits are only stored: their arithmetic is float's. */
#ifndef CUDA_FLOATS_CUH
#define CUDA_FLOATS_CUH

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "providers/cuda/kernel.cuh"

using float16 = __half;
using bfloat16 = __nv_bfloat16;

/* A stored value in the type of its arithmetic. Other types than the two stay as they are. */
template <typename T> __device__ T widen(T value)
{
    return value;
}

__device__ inline float widen(float16 value)
{
    return __half2float(value);
}

__device__ inline float widen(bfloat16 value)
{
    return __bfloat162float(value);
}

template <typename T> struct arithmetic_of {
    using type = T;
};

template <> struct arithmetic_of<float16> {
    using type = float;
};

template <> struct arithmetic_of<bfloat16> {
    using type = float;
};

template <typename T> using wide = typename arithmetic_of<T>::type;

/* The way back, rounding to nearest even: narrow<T>(sum). */
template <typename T> __device__ T narrow(wide<T> value)
{
    return value;
}

template <> __device__ inline float16 narrow<float16>(float value)
{
    return __float2half_rn(value);
}

template <> __device__ inline bfloat16 narrow<bfloat16>(float value)
{
    return __float2bfloat16_rn(value);
}

/*
 * Calls `body` with a value of the C++ type of a floating weft_type:
 *     with_floating_type(type, [&](auto zero) { using T = decltype(zero); return launch(...); })
 */
template <typename Body> weft_status with_floating_type(weft_type type, Body body)
{
    switch (type) {
    case WEFT_FLOAT32:
        return body(float{});
    case WEFT_FLOAT64:
        return body(double{});
    case WEFT_FLOAT16:
        return body(float16{});
    case WEFT_BFLOAT16:
        return body(bfloat16{});
    default:
        return host->fail(WEFT_ERROR_UNSUPPORTED, "%s is not a floating type",
                          host->type_name(type));
    }
}

#endif
