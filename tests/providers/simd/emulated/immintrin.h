/* Takes the place of the compiler's header, so that the AVX-512 tier runs on any processor. */
#ifndef TESTS_PROVIDERS_SIMD_EMULATED_IMMINTRIN_H
#define TESTS_PROVIDERS_SIMD_EMULATED_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

/* What SIMDe 0.7 lacks. Later versions have macros of these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __mmask16 simde__mmask16
#define __mmask32 simde__mmask32

#ifndef _mm512_maskz_loadu_ps
static inline __m512 _mm512_maskz_loadu_ps(__mmask16 mask, const float *from)
{
    float lanes[16];
    for (int i = 0; i < 16; i++) {
        lanes[i] = (mask >> i & 1) != 0 ? from[i] : 0.0F;
    }
    return _mm512_loadu_ps(lanes);
}
#endif

#ifndef _mm512_mask_storeu_ps
static inline void _mm512_mask_storeu_ps(float *to, __mmask16 mask, __m512 value)
{
    for (int i = 0; i < 16; i++) {
        if ((mask >> i & 1) != 0) {
            to[i] = value[i];
        }
    }
}
#endif

#ifndef _mm512_cvtph_ps
static inline __m512 _mm512_cvtph_ps(__m256i halves)
{
    _Float16 narrow[16];
    float lanes[16];
    _mm256_storeu_si256(narrow, halves);
    for (int i = 0; i < 16; i++) {
        lanes[i] = narrow[i];
    }
    return _mm512_loadu_ps(lanes);
}
#endif

#ifndef _mm512_cvtepi8_epi32
static inline __m512i _mm512_cvtepi8_epi32(__m128i bytes)
{
    int8_t narrow[16];
    int32_t lanes[16];
    _mm_storeu_si128(narrow, bytes);
    for (int i = 0; i < 16; i++) {
        lanes[i] = narrow[i];
    }
    return _mm512_loadu_si512(lanes);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
