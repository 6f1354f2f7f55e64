/* AVX-512 with VNNI: 32 registers of 16 floats. Included by tier.h. */
#ifndef CPU_BLAS_SIMD_ISA_AVX512_H
#define CPU_BLAS_SIMD_ISA_AVX512_H

#include <immintrin.h>

#define TIER(name) name##_avx512
#define HAS_QUADS

enum {
    LANES = 16,
    PANEL_VECTORS = 2,
    TILE_ROWS = 6,
    TILE_PANELS = 2, /* 24 sums, four vectors of b and one of a */
    STREAMS = 8,     /* into L1, these reach a Xeon at 20 GB/s; four into L2 reach it at 14 */
    STREAM_CACHE = 1,
    THIN_ROWS = 1,
    BLOCK_ROWS = 192,
    NARROW_ROWS = 90,
    BLOCK_COLUMNS = 64,
    BLOCK_DEPTH = 1024 /* two blocks of b, in use and prefetched, fill half of a 1 MB L2 */
};

typedef float vec __attribute__((vector_size(64)));
typedef uint32_t vec_bits __attribute__((vector_size(64)));
typedef int16_t vec_shorts __attribute__((vector_size(64)));

INLINE vec vec_all(float x)
{
    return _mm512_set1_ps(x);
}

INLINE vec vec_lane_numbers(void)
{
    return (vec){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

/* a * b + c */
INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

/* Both give `x` if it is NaN. */
INLINE vec vec_at_least(vec x, vec limit)
{
    return _mm512_max_ps(limit, x);
}

INLINE vec vec_at_most(vec x, vec limit)
{
    return _mm512_min_ps(limit, x);
}

INLINE vec vec_sqrt(vec x)
{
    return _mm512_sqrt_ps(x);
}

INLINE __mmask16 first_lanes(size_t count)
{
    return count < LANES ? (__mmask16)((1U << count) - 1) : UINT16_MAX;
}

/* Both touch only the first `count` floats. The other lanes load as zero. */
INLINE vec vec_load_first(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

INLINE void vec_store_first(float *to, vec value, size_t count)
{
    _mm512_mask_storeu_ps(to, first_lanes(count), value);
}

/* Interleaving the two halves of the rows turns the bits of each index by one place. */
INLINE void vec_transpose(vec rows[LANES])
{
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(LANES / 2));
    UNROLL
    for (size_t bit = 1; bit < LANES; bit *= 2) {
        vec mixed[LANES];
        UNROLL
        for (size_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + LANES / 2]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + LANES / 2]);
        }
        UNROLL
        for (size_t i = 0; i < LANES; i++) {
            rows[i] = mixed[i];
        }
    }
}

/* The even lanes of `front`, and then the odd ones of `back`. */
INLINE vec vec_alternate(vec front, vec back)
{
    const __m512i lanes =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 17, 19, 21, 23, 25, 27, 29, 31);
    return _mm512_permutex2var_ps(front, lanes, back);
}

/* Both widen LANES halves. Each instruction here takes a turn from the multipliers. */
INLINE vec vec_load_bfloat16(const void *from)
{
    const __mmask32 high_halves = 0xaaaaaaaaU;
    const vec_bits places = (vec_bits){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} << 16;
    return (vec)_mm512_maskz_permutexvar_epi16(high_halves, (__m512i)places,
                                               _mm512_castsi256_si512(_mm256_loadu_si256(from)));
}

INLINE vec vec_load_float16(const void *from)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

/* Both widen signed bytes: two for each lane, or one. */
INLINE vec_shorts vec_load_bytes(const void *from)
{
    return (vec_shorts)_mm512_cvtepi8_epi16(_mm256_loadu_si256(from));
}

INLINE vec_bits vec_load_lane_bytes(const void *from)
{
    return (vec_bits)_mm512_cvtepi8_epi32(_mm_loadu_si128(from));
}

/* Adds to each lane the products of its two shorts. */
INLINE vec_bits vec_add_pairs(vec_bits sums, vec_shorts a, vec_shorts b)
{
    return (vec_bits)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

/* Adds to each lane the products of its four bytes: unsigned in `a`, and signed in `b`. */
INLINE vec_bits vec_add_quads(vec_bits sums, vec_bits a, vec_bits b)
{
    return (vec_bits)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

#endif
