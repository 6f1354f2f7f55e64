/*
 * Elements whose type is known only as the kernel runs: Real or, if that is float, one of 16 bits.
 * For what lies outside a kernel's inner loop, and is not worth a kernel for each type.
 */
#ifndef CUDA_RECURRENT_ANY_FLOAT_CUH
#define CUDA_RECURRENT_ANY_FLOAT_CUH

#include "providers/cuda/floats.cuh"

template <typename Real> __device__ Real load_float(const void *data, weft_type type, int64_t index)
{
    switch (type) {
    case WEFT_FLOAT16:
        return widen(static_cast<const float16 *>(data)[index]);
    case WEFT_BFLOAT16:
        return widen(static_cast<const bfloat16 *>(data)[index]);
    default:
        return static_cast<const Real *>(data)[index];
    }
}

template <typename Real>
__device__ void store_float(void *data, weft_type type, int64_t index, Real value)
{
    switch (type) {
    case WEFT_FLOAT16:
        static_cast<float16 *>(data)[index] = narrow<float16>((float)value);
        break;
    case WEFT_BFLOAT16:
        static_cast<bfloat16 *>(data)[index] = narrow<bfloat16>((float)value);
        break;
    default:
        static_cast<Real *>(data)[index] = value;
    }
}

#endif
