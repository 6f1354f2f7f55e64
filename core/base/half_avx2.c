/*
 * Half-precision conversions with AVX2 and F16C. A block that holds a NaN goes to the plain code,
 * as the tail does: F16C would change a signalling one, and rounding could carry into the sign.
 */
#include "core/base/half.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,f16c")))

enum {
    LANES = 8,
    BLOCK = 2 * LANES,
    HALF = sizeof(uint16_t),
    WIDE = sizeof(float)
};

AVX2 static inline bool has_nan(__m256 low, __m256 high)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(low, high, _CMP_UNORD_Q)) != 0;
}

AVX2 static inline __m256 from_bfloat16(__m128i halves)
{
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
}

/* Each result is in the low half of its lane. */
AVX2 static inline __m256i to_bfloat16(__m256 values, bool truncates)
{
    __m256i bits = _mm256_castps_si256(values);
    if (!truncates) {
        __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
        bits = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), odd);
    }
    return _mm256_srli_epi32(bits, 16);
}

AVX2 static inline __m128i to_float16(__m256 values, bool truncates)
{
    return truncates ? _mm256_cvtps_ph(values, _MM_FROUND_TO_ZERO)
                     : _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
}

/* These return how many elements they did: whole blocks, up to the first that they must leave. */

AVX2 __attribute__((always_inline)) static inline size_t widen_blocks(char *to, const char *from,
                                                                      weft_type type, size_t count)
{
    size_t done = 0;
    for (; count - done >= BLOCK; done += BLOCK) {
        __m128i first = _mm_loadu_si128((const void *)(from + done * HALF));
        __m128i second = _mm_loadu_si128((const void *)(from + (done + LANES) * HALF));
        __m256 low = type == WEFT_FLOAT16 ? _mm256_cvtph_ps(first) : from_bfloat16(first);
        __m256 high = type == WEFT_FLOAT16 ? _mm256_cvtph_ps(second) : from_bfloat16(second);
        if (type == WEFT_FLOAT16 && has_nan(low, high)) {
            break;
        }
        _mm256_storeu_ps((void *)(to + done * WIDE), low);
        _mm256_storeu_ps((void *)(to + (done + LANES) * WIDE), high);
    }
    return done;
}

AVX2 __attribute__((always_inline)) static inline size_t
narrow_blocks(char *to, weft_type type, const char *from, size_t count, bool truncates)
{
    size_t done = 0;
    for (; count - done >= BLOCK; done += BLOCK) {
        __m256 low = _mm256_loadu_ps((const void *)(from + done * WIDE));
        __m256 high = _mm256_loadu_ps((const void *)(from + (done + LANES) * WIDE));
        if (has_nan(low, high)) {
            break;
        }
        __m256i halves;
        if (type == WEFT_FLOAT16) {
            halves = _mm256_set_m128i(to_float16(high, truncates), to_float16(low, truncates));
        } else {
            halves = _mm256_packus_epi32(to_bfloat16(low, truncates), to_bfloat16(high, truncates));
            halves = _mm256_permute4x64_epi64(halves, _MM_SHUFFLE(3, 1, 2, 0));
        }
        _mm256_storeu_si256((void *)(to + done * HALF), halves);
    }
    return done;
}

static inline size_t next_block(size_t left)
{
    return left < BLOCK ? left : BLOCK;
}

/* The calls with constant arguments give each case a loop of its own. */

AVX2 static void widen(char *to, const char *from, weft_type type, size_t count)
{
    size_t done = 0;
    while (done < count) {
        char *out = to + done * WIDE;
        const char *in = from + done * HALF;
        done += type == WEFT_FLOAT16 ? widen_blocks(out, in, WEFT_FLOAT16, count - done)
                                     : widen_blocks(out, in, WEFT_BFLOAT16, count - done);
        size_t rest = next_block(count - done);
        if (rest != 0) {
            half_rows_plain.widen(to + done * WIDE, from + done * HALF, type, rest);
        }
        done += rest;
    }
}

AVX2 static void narrow(char *to, weft_type type, const char *from, size_t count, bool truncates)
{
    size_t done = 0;
    while (done < count) {
        char *out = to + done * HALF;
        const char *in = from + done * WIDE;
        if (type == WEFT_FLOAT16) {
            done += narrow_blocks(out, WEFT_FLOAT16, in, count - done, truncates);
        } else if (truncates) {
            done += narrow_blocks(out, WEFT_BFLOAT16, in, count - done, true);
        } else {
            done += narrow_blocks(out, WEFT_BFLOAT16, in, count - done, false);
        }
        size_t rest = next_block(count - done);
        if (rest != 0) {
            half_rows_plain.narrow(to + done * HALF, type, from + done * WIDE, rest, truncates);
        }
        done += rest;
    }
}

const half_rows half_rows_avx2 = {widen, narrow};

#endif
