/* AVX2 with FMA: 16 registers of 8 floats. Included by tier.h. */
#ifndef CPU_BLAS_SIMD_ISA_AVX2_H
#define CPU_BLAS_SIMD_ISA_AVX2_H

#include <immintrin.h>

#define TIER(name) name##_avx2

enum {
    LANES = 8,
    PANEL_VECTORS = 2,
    TILE_ROWS = 6, /* 12 sums, two vectors of b and one of a */
    TILE_PANELS = 1,
    STREAMS = 4,
    STREAM_CACHE = 2,
    THIN_ROWS = TILE_ROWS / 2 + 1,
    BLOCK_ROWS = 192,
    NARROW_ROWS = BLOCK_ROWS,
    BLOCK_COLUMNS = 64,
    BLOCK_DEPTH = 512 /* two blocks of b, in use and prefetched, fill half of a 512 KB L2 */
};

typedef float vec __attribute__((vector_size(32)));
typedef uint32_t vec_bits __attribute__((vector_size(32)));
typedef int16_t vec_shorts __attribute__((vector_size(32)));

INLINE vec vec_all(float x)
{
    return _mm256_set1_ps(x);
}

INLINE vec vec_lane_numbers(void)
{
    return (vec){0, 1, 2, 3, 4, 5, 6, 7};
}

/* a * b + c */
INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

/* Both give `x` if it is NaN. */
INLINE vec vec_at_least(vec x, vec limit)
{
    return _mm256_max_ps(limit, x);
}

INLINE vec vec_at_most(vec x, vec limit)
{
    return _mm256_min_ps(limit, x);
}

INLINE vec vec_sqrt(vec x)
{
    return _mm256_sqrt_ps(x);
}

/* Both touch only the first `count` floats. The other lanes load as zero. */
INLINE vec vec_load_first(const float *from, size_t count)
{
    return _mm256_maskload_ps(from, (__m256i)(vec_lane_numbers() < (float)count));
}

INLINE void vec_store_first(float *to, vec value, size_t count)
{
    _mm256_maskstore_ps(to, (__m256i)(vec_lane_numbers() < (float)count), value);
}

INLINE void vec_transpose(vec rows[LANES])
{
    vec pairs[LANES];
    vec quads[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    UNROLL
    for (size_t i = 0; i < LANES; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xee);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xee);
    }
    UNROLL
    for (size_t i = 0; i < LANES / 2; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

/* The even lanes of `front`, and then the odd ones of `back`. */
INLINE vec vec_alternate(vec front, vec back)
{
    const __m256 pairs = _mm256_shuffle_ps(front, back, _MM_SHUFFLE(3, 1, 2, 0));
    return (vec)_mm256_permute4x64_pd((__m256d)pairs, _MM_SHUFFLE(3, 1, 2, 0));
}

/* Both widen LANES halves. A shuffle leaves the multipliers free, where a shift might not. */
INLINE vec vec_load_bfloat16(const void *from)
{
    const __m256i places = _mm256_setr_epi32(0x01008080, 0x03028080, 0x05048080, 0x07068080,
                                             0x09088080, 0x0b0a8080, 0x0d0c8080, 0x0f0e8080);
    return (vec)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(from)), places);
}

INLINE vec vec_load_float16(const void *from)
{
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

/* Both widen signed bytes: two for each lane, or one. */
INLINE vec_shorts vec_load_bytes(const void *from)
{
    return (vec_shorts)_mm256_cvtepi8_epi16(_mm_loadu_si128(from));
}

INLINE vec_bits vec_load_lane_bytes(const void *from)
{
    return (vec_bits)_mm256_cvtepi8_epi32(_mm_loadl_epi64(from));
}

/* Adds to each lane the products of its two shorts. */
INLINE vec_bits vec_add_pairs(vec_bits sums, vec_shorts a, vec_shorts b)
{
    sums += (vec_bits)_mm256_madd_epi16((__m256i)a, (__m256i)b);
    /* Or else GCC regroups the additions of an unrolled loop, and runs out of registers. */
    __asm__ volatile("" : "+x"(sums));
    return sums;
}

#endif
