/* Any processor: the compiler maps four floats onto what it has. Included by tier.h. */
#ifndef CPU_BLAS_SIMD_ISA_PORTABLE_H
#define CPU_BLAS_SIMD_ISA_PORTABLE_H

#include <math.h>

#define TIER(name) name##_portable
#define HAS_QUADS

enum {
    LANES = 4,
    PANEL_VECTORS = 2,
    TILE_ROWS = 4,
    TILE_PANELS = 1,
    STREAMS = 4,
    STREAM_CACHE = 2,
    THIN_ROWS = TILE_ROWS / 2 + 1,
    BLOCK_ROWS = 128,
    NARROW_ROWS = BLOCK_ROWS,
    BLOCK_COLUMNS = 64,
    BLOCK_DEPTH = 256
};

typedef float vec __attribute__((vector_size(16)));
typedef uint32_t vec_bits __attribute__((vector_size(16)));
typedef int16_t vec_shorts __attribute__((vector_size(16)));

INLINE vec vec_all(float x)
{
    return (vec){x, x, x, x};
}

INLINE vec vec_lane_numbers(void)
{
    return (vec){0, 1, 2, 3};
}

/* Rounds twice, because fmaf() is very slow where the processor lacks it. */
INLINE vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

/* Both give `x` if it is NaN. */
INLINE vec vec_at_least(vec x, vec limit)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        x[lane] = limit[lane] > x[lane] ? limit[lane] : x[lane];
    }
    return x;
}

INLINE vec vec_at_most(vec x, vec limit)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        x[lane] = limit[lane] < x[lane] ? limit[lane] : x[lane];
    }
    return x;
}

INLINE vec vec_sqrt(vec x)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        x[lane] = sqrtf(x[lane]);
    }
    return x;
}

/* Both touch only the first `count` floats. The other lanes load as zero. */
INLINE vec vec_load_first(const float *from, size_t count)
{
    vec value = {0};
    memcpy(&value, from, count * sizeof(float));
    return value;
}

INLINE void vec_store_first(float *to, vec value, size_t count)
{
    memcpy(to, &value, count * sizeof(float));
}

INLINE void vec_transpose(vec rows[LANES])
{
    const vec in[LANES] = {rows[0], rows[1], rows[2], rows[3]};
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        rows[i] = (vec){in[0][i], in[1][i], in[2][i], in[3][i]};
    }
}

/* The even lanes of `front`, and then the odd ones of `back`. */
INLINE vec vec_alternate(vec front, vec back)
{
    return (vec){front[0], front[2], back[1], back[3]};
}

INLINE vec_bits vec_load_halves(const void *from)
{
    uint16_t halves __attribute__((vector_size(LANES * sizeof(uint16_t))));
    memcpy(&halves, from, sizeof(halves));
    return __builtin_convertvector(halves, vec_bits);
}

/* Both widen LANES halves. */
INLINE vec vec_load_bfloat16(const void *from)
{
    return (vec)(vec_load_halves(from) << 16);
}

/* A denormal is made as a difference of normal numbers, since denormal floats may read as zero. */
INLINE vec vec_load_float16(const void *from)
{
    const vec_bits half = vec_load_halves(from);
    const vec_bits exponent = half & 0x7c00U;
    const vec_bits is_denormal = (vec_bits)(exponent == 0);
    const vec_bits is_special = (vec_bits)(exponent == 0x7c00U);
    const vec_bits moved = ((half & 0x7fffU) << 13) + (112U << 23) + (is_denormal & (1U << 23));
    const vec magnitude = (vec)(moved | (is_special & 0x7f800000U)) -
                          (vec)(is_denormal & (vec_bits)vec_all(0x1p-14F));
    return (vec)((vec_bits)magnitude | (half & 0x8000U) << 16);
}

/* Both widen signed bytes: two for each lane, or one. */
INLINE vec_shorts vec_load_bytes(const void *from)
{
    int8_t bytes __attribute__((vector_size(2 * LANES)));
    memcpy(&bytes, from, sizeof(bytes));
    return __builtin_convertvector(bytes, vec_shorts);
}

INLINE vec_bits vec_load_lane_bytes(const void *from)
{
    int8_t bytes __attribute__((vector_size(LANES)));
    memcpy(&bytes, from, sizeof(bytes));
    return __builtin_convertvector(bytes, vec_bits);
}

/* Adds to each lane the products of its two shorts. */
INLINE vec_bits vec_add_pairs(vec_bits sums, vec_shorts a, vec_shorts b)
{
    typedef int32_t ints __attribute__((vector_size(sizeof(vec))));
    const ints first = ((ints)((vec_bits)a << 16) >> 16) * ((ints)((vec_bits)b << 16) >> 16);
    const ints second = ((ints)a >> 16) * ((ints)b >> 16);
    return sums + (vec_bits)first + (vec_bits)second;
}

/* Adds to each lane the products of its four bytes: unsigned in `a`, and signed in `b`. */
INLINE vec_bits vec_add_quads(vec_bits sums, vec_bits a, vec_bits b)
{
    const vec_bits low = (vec_bits){0} + 0x00ff00ffU;
    sums = vec_add_pairs(sums, (vec_shorts)(a & low), (vec_shorts)(b << 8 & ~low) >> 8);
    return vec_add_pairs(sums, (vec_shorts)(a >> 8 & low), (vec_shorts)b >> 8);
}

#endif
