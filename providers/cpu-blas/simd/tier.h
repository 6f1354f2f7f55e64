/*
 * What a vector kernel is written in. The files that include this one are compiled once for each
 * instruction set, whose header gives:
 *
 * - TIER(name), which makes a global name distinct;
 * - `vec`, LANES floats, on which C's operators work lane by lane, and the vec_ functions that
 *   have no operator;
 * - `vec_bits` and `vec_shorts`, the same bytes as one unsigned or two signed integers a lane;
 * - HAS_QUADS with vec_add_quads(), if bytes are quicker to multiply than shorts;
 * - the sizes of the matrix product's tiles and blocks;
 * - how weights come soonest from memory: as so many STREAMS of addresses, prefetched into the
 *   level of cache STREAM_CACHE, and from THIN_ROWS rows on through thin_gemm.c.
 */
#ifndef CPU_BLAS_SIMD_TIER_H
#define CPU_BLAS_SIMD_TIER_H

#include <string.h>

#include "providers/cpu-blas/simd/simd.h"

/* For code that is only fast once its constant arguments are known. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

#if defined(SIMD_TIER_AVX512)
#include "providers/cpu-blas/simd/isa_avx512.h"
#elif defined(SIMD_TIER_AVX2)
#include "providers/cpu-blas/simd/isa_avx2.h"
#elif defined(SIMD_TIER_NEON)
#include "providers/cpu-blas/simd/isa_neon.h"
#else
#include "providers/cpu-blas/simd/isa_portable.h"
#endif

enum {
    PANEL_WIDTH = PANEL_VECTORS * LANES,
    LINE_BYTES = 64
};

/* What a comparison gives, with all of a lane's bits set where it holds. */
typedef int32_t vec_mask __attribute__((vector_size(sizeof(vec))));

INLINE vec vec_load(const float *from)
{
    vec value;
    memcpy(&value, from, sizeof(value));
    return value;
}

INLINE void vec_store(float *to, vec value)
{
    memcpy(to, &value, sizeof(value));
}

/* Both touch `count` floats, or LANES if there are more. */
INLINE vec vec_load_some(const float *from, size_t count)
{
    return count >= LANES ? vec_load(from) : vec_load_first(from, count);
}

INLINE void vec_store_some(float *to, vec value, size_t count)
{
    if (count >= LANES) {
        vec_store(to, value);
    } else {
        vec_store_first(to, value, count);
    }
}

INLINE vec vec_select(vec_mask condition, vec then, vec otherwise)
{
    return (vec)((condition & (vec_mask)then) | (~condition & (vec_mask)otherwise));
}

INLINE vec vec_abs(vec x)
{
    return (vec)((vec_bits)x & 0x7fffffffU);
}

INLINE vec vec_copy_sign(vec magnitude, vec sign)
{
    return (vec)((vec_bits)vec_abs(magnitude) | ((vec_bits)sign & 0x80000000U));
}

/* Keeps the first `count` lanes, and sets the others to `filler`. */
INLINE vec vec_first(vec x, size_t count, float filler)
{
    return vec_select(vec_lane_numbers() < (float)count, x, vec_all(filler));
}

INLINE float vec_sum(vec x)
{
    UNROLL
    for (size_t half = LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (size_t lane = 0; lane < half; lane++) {
            x[lane] += x[lane + half];
        }
    }
    return x[0];
}

/* Two shorts, in every lane. */
INLINE vec_shorts vec_all_pairs(const int16_t *pair)
{
    uint32_t both = 0;
    memcpy(&both, pair, sizeof(both));
    return (vec_shorts)((vec_bits){0} + both);
}

/* One of the vectors of a panel's step, which begins at `step`. */
INLINE vec vec_load_weights(const float *step, ptrdiff_t vector, simd_storage storage)
{
    if (storage == SIMD_FLOAT32) {
        return vec_load(step + vector * LANES);
    }
    const float *halves = step + vector * LANES / 2;
    return storage == SIMD_BFLOAT16 ? vec_load_bfloat16(halves) : vec_load_float16(halves);
}

/* The floats that one step of a panel takes the room of. */
INLINE size_t step_floats(simd_storage storage)
{
    return storage == SIMD_FLOAT32 ? PANEL_WIDTH : PANEL_WIDTH / 2;
}

/* Into the second-level cache. The address is a number, since it may lie outside any object. */
INLINE void prefetch_far(uintptr_t address)
{
    __builtin_prefetch((const void *)address, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
}

/* For a kernel that reads `bytes` between one call and the next. */
INLINE void prefetch_lines(uintptr_t address, size_t bytes)
{
    UNROLL
    for (size_t done = 0; done < bytes; done += LINE_BYTES) {
        prefetch_far(address + done);
    }
}

/* The same for one of the STREAMS, into the level of cache that the tier asks for. */
INLINE void prefetch_stream(uintptr_t address, size_t bytes)
{
    UNROLL
    for (size_t done = 0; done < bytes; done += LINE_BYTES) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)(address + done), 0, STREAM_CACHE == 1 ? 3 : 2);
    }
}

INLINE size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Each file puts its kernels in the table. */
void TIER(simd_fill)(simd_table *table);
void TIER(simd_fill_attention)(simd_table *table);
void TIER(simd_fill_byte_gemm)(simd_table *table);
void TIER(simd_fill_cell)(simd_table *table);
void TIER(simd_fill_codes)(simd_table *table);
void TIER(simd_fill_double_gemm)(simd_table *table);
void TIER(simd_fill_elementwise)(simd_table *table);
void TIER(simd_fill_gemm)(simd_table *table);
void TIER(simd_fill_integer_gemm)(simd_table *table);
void TIER(simd_fill_normalize)(simd_table *table);
void TIER(simd_fill_quantize)(simd_table *table);
void TIER(simd_fill_slide)(simd_table *table);
void TIER(simd_fill_thin_gemm)(simd_table *table);
void TIER(simd_fill_transpose)(simd_table *table);
void TIER(simd_fill_winograd)(simd_table *table);

#endif
