/* Any processor: the compiler maps four floats onto what it has. Included by tier.h. */
#ifndef CPU_BLAS_SIMD_ISA_PORTABLE_H
#define CPU_BLAS_SIMD_ISA_PORTABLE_H

#include <math.h>

#define TIER(name) name##_portable

enum {
    LANES = 4,
    PANEL_VECTORS = 2,
    TILE_ROWS = 4,
    BLOCK_ROWS = 128,
    BLOCK_COLUMNS = 64,
    BLOCK_DEPTH = 256
};

typedef float vec __attribute__((vector_size(16)));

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

#endif
