/* IEEE's half precision by plain arithmetic, for compilers that have no _Float16. */
#ifndef STAND_IN_FLOAT16_BITS_H
#define STAND_IN_FLOAT16_BITS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float float16_value(uint16_t bits)
{
    uint32_t shifted = (bits & 0x7fffU) << 13 | ((bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0);
    float size = 0;
    memcpy(&size, &shifted, sizeof size);
    return size * ((bits & 0x8000) != 0 ? -0x1p112F : 0x1p112F);
}

/* Rounds to nearest even. */
static inline uint16_t float16_bits(double value)
{
    if (isnan(value)) {
        return 0x7fff;
    }
    double size = fmin(fabs(value), 0x1p16); /* which comes out as infinity */
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    int bits = ((exponent + 14) << 10) + (int)nearbyint(ldexp(size, 10 - exponent));
    return (uint16_t)(signbit(value) ? bits | 0x8000 : bits);
}

#endif
