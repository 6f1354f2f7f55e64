/* Stands in for the toolkit's header of this name. The type has no operators: convert it. */
#ifndef STAND_IN_CUDA_FP16_H
#define STAND_IN_CUDA_FP16_H

#include "cuda_runtime.h"
#include "float16_bits.h"

struct __half {
    unsigned short bits;
};

inline __half __ushort_as_half(unsigned short bits)
{
    return {bits};
}

inline unsigned short __half_as_ushort(__half value)
{
    return value.bits;
}

inline float __half2float(__half value)
{
    return float16_value(value.bits);
}

inline __half __float2half_rn(float value)
{
    return {float16_bits(value)};
}

inline __half __double2half(double value)
{
    return {float16_bits(value)};
}

#endif
