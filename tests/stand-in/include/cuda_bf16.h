/* Stands in for the toolkit's header of this name. The type has no operators: convert it. */
#ifndef STAND_IN_CUDA_BF16_H
#define STAND_IN_CUDA_BF16_H

#include "cuda_runtime.h"

struct __nv_bfloat16 {
    unsigned short bits;
};

inline __nv_bfloat16 __ushort_as_bfloat16(unsigned short bits)
{
    return {bits};
}

inline unsigned short __bfloat16_as_ushort(__nv_bfloat16 value)
{
    return value.bits;
}

inline float __bfloat162float(__nv_bfloat16 value)
{
    return __uint_as_float((unsigned int)value.bits << 16);
}

inline __nv_bfloat16 __float2bfloat16_rn(float value)
{
    if (isnan(value)) {
        return {0x7fff};
    }
    unsigned int bits = __float_as_uint(value);
    return {(unsigned short)((bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

#endif
