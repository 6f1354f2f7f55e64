/* Between floats and 8-bit codes. Signed codes are unsigned ones with the top bit flipped. */
#include "providers/cpu-blas/simd/tier.h"

enum {
    GROUP_VECTORS = 4, /* whose codes fill one vector; compilers turn the loops over it to packs */
    GROUP = GROUP_VECTORS * LANES
};

/* Floats this large are whole, so adding it rounds, and leaves the integer in the low bits. */
#define ROUNDER 0x1.8p23F

static void widen_range(simd_range *range, const float *in, size_t count)
{
    vec least[GROUP_VECTORS];
    vec most[GROUP_VECTORS];
    UNROLL
    for (size_t v = 0; v < GROUP_VECTORS; v++) {
        least[v] = vec_all(range->least);
        most[v] = vec_all(range->most);
    }
    size_t done = 0;
    for (; count - done >= GROUP; done += GROUP) {
        UNROLL
        for (size_t v = 0; v < GROUP_VECTORS; v++) {
            least[v] = vec_at_most(least[v], vec_load(in + done + v * LANES));
            most[v] = vec_at_least(most[v], vec_load(in + done + v * LANES));
        }
    }
    UNROLL
    for (size_t v = 1; v < GROUP_VECTORS; v++) {
        least[0] = vec_at_most(least[0], least[v]);
        most[0] = vec_at_least(most[0], most[v]);
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        range->least = least[0][lane] < range->least ? least[0][lane] : range->least;
        range->most = most[0][lane] > range->most ? most[0][lane] : range->most;
    }
    for (; done < count; done++) {
        range->least = in[done] < range->least ? in[done] : range->least;
        range->most = in[done] > range->most ? in[done] : range->most;
    }
}

INLINE uint8_t flip_of(simd_coding coding)
{
    return coding.is_signed ? 0x80 : 0;
}

INLINE void quantize_group(uint8_t *restrict out, const float *restrict in, simd_coding coding)
{
    const float lowest = (float)(-flip_of(coding) - coding.zero_point);
    uint32_t codes[GROUP];
    UNROLL
    for (size_t v = 0; v < GROUP_VECTORS; v++) {
        vec steps = vec_load(in + v * LANES) / coding.scale;
        steps = vec_at_most(vec_at_least(vec_all(lowest), steps), vec_all(lowest + UINT8_MAX));
        const vec_bits bits = (vec_bits)(steps + ROUNDER) + (uint32_t)coding.zero_point;
        memcpy(codes + v * LANES, &bits, sizeof bits);
    }
    for (size_t i = 0; i < GROUP; i++) {
        out[i] = (uint8_t)codes[i];
    }
}

static void quantize(uint8_t *out, const float *in, size_t count, simd_coding coding)
{
    size_t done = 0;
    for (; count - done >= GROUP; done += GROUP) {
        quantize_group(out + done, in + done, coding);
    }
    if (done < count) {
        float last[GROUP] = {0};
        uint8_t codes[GROUP];
        memcpy(last, in + done, (count - done) * sizeof(float));
        quantize_group(codes, last, coding);
        memcpy(out + done, codes, count - done);
    }
}

INLINE void dequantize_some(float *restrict out, const uint8_t *restrict in, size_t count,
                            simd_coding coding)
{
    const uint8_t flip = flip_of(coding);
    const int32_t zero_point = coding.zero_point + flip;
    for (size_t i = 0; i < count; i++) {
        out[i] = (float)((uint8_t)(in[i] ^ flip) - zero_point) * coding.scale;
    }
}

static void dequantize(float *restrict out, const uint8_t *restrict in, size_t count,
                       simd_coding coding)
{
    size_t done = 0;
    for (; count - done >= GROUP; done += GROUP) {
        dequantize_some(out + done, in + done, GROUP, coding);
    }
    dequantize_some(out + done, in + done, count - done, coding);
}

void TIER(simd_fill_codes)(simd_table *table)
{
    table->widen_range = widen_range;
    table->quantize = quantize;
    table->dequantize = dequantize;
}
