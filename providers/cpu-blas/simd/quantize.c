/* Rounds the rows of a product to 16 bits, and its weights to 8. */
#include <float.h>
#include <math.h>

#include "providers/cpu-blas/simd/tier.h"

#define LARGEST_SHORT 32767.0F
#define LARGEST_CODE 127.0F

_Static_assert((int)PANEL_WIDTH <= SIMD_WIDEST_PANEL, "buffers for a panel must hold this tier's");

/* The bits of a magnitude are ordered as it is, with infinity and then NaN at the top. */
INLINE vec larger_magnitude(vec largest, vec x)
{
    const vec magnitude = vec_abs(x);
    return vec_select((vec_mask)magnitude > (vec_mask)largest, magnitude, largest);
}

/* To nearest even, in the low 16 bits of each lane. Unlike a cast, it is defined for any float. */
INLINE vec_bits rounded(vec x)
{
    return (vec_bits)(x + 0x1.8p23F);
}

static float largest_magnitude(const float *in, size_t count)
{
    vec largest[2] = {vec_all(0.0F), vec_all(0.0F)};
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        largest[0] = larger_magnitude(largest[0], vec_load(in + i));
        largest[1] = larger_magnitude(largest[1], vec_load(in + i + LANES));
    }
    for (; i < count; i += LANES) {
        largest[0] =
            larger_magnitude(largest[0], vec_load_first(in + i, smaller(count - i, LANES)));
    }
    const vec_mask bits = (vec_mask)larger_magnitude(largest[0], largest[1]);
    int32_t highest = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        highest = bits[lane] > highest ? bits[lane] : highest;
    }
    float found = 0.0F;
    memcpy(&found, &highest, sizeof(found));
    return found;
}

static float quantize_row(int16_t *out, const float *in, size_t count)
{
    typedef uint16_t shorts __attribute__((vector_size(LANES * sizeof(uint16_t))));
    const float largest = largest_magnitude(in, count);
    const float scale = largest > LARGEST_SHORT * FLT_MIN ? largest / LARGEST_SHORT : FLT_MIN;
    const float inverse = 1.0F / scale;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const shorts some = __builtin_convertvector(rounded(vec_load(in + i) * inverse), shorts);
        memcpy(out + i, &some, sizeof(some));
    }
    if (i < count) {
        const vec rest = vec_load_first(in + i, count - i);
        const shorts some = __builtin_convertvector(rounded(rest * inverse), shorts);
        memcpy(out + i, &some, (count - i) * sizeof(*out));
    }
    return isfinite(largest) ? scale : NAN;
}

static void widen_row(int16_t *out, const uint8_t *in, size_t count, bool is_signed,
                      int16_t zero_point)
{
    const int16_t kept_bits = is_signed ? -1 : 0xff;
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        const vec_shorts some = (vec_load_bytes(in + i) & kept_bits) - zero_point;
        memcpy(out + i, &some, sizeof(some));
    }
    for (; i < count; i++) {
        out[i] = (int16_t)(((int8_t)in[i] & kept_bits) - zero_point);
    }
}

static uint32_t sum_row(const int16_t *in, size_t count)
{
    vec_bits sums = {0};
    uint32_t sum = 0;
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        vec_shorts some;
        memcpy(&some, in + i, sizeof(some));
        sums = vec_add_pairs(sums, some, (vec_shorts){0} + 1);
    }
    for (; i < count; i++) {
        sum += (uint32_t)in[i];
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        sum += sums[lane];
    }
    return sum;
}

static void find_offsets(float *kept, const simd_weight_block *block)
{
    for (size_t i = 0; i < block->depth * PANEL_WIDTH; i += LANES) {
        const vec weights = vec_load(block->weights + i);
        const vec low = vec_at_most(vec_load(kept + i), weights);
        const vec high = vec_at_least(vec_load(kept + i), weights);
        vec_store(kept + i, vec_at_least(vec_at_most(high, vec_all(0.0F)), low));
    }
}

INLINE vec less_offset(const simd_weight_block *block, size_t step, size_t vector)
{
    return vec_load(block->weights + step * PANEL_WIDTH + vector * LANES) - block->offsets[step];
}

/* The largest magnitude in each of a vector's columns, which is never too small to divide by. */
INLINE vec column_peaks(const simd_weight_block *block, size_t vector)
{
    vec peaks[2] = {vec_all(LARGEST_CODE * FLT_MIN), vec_all(0.0F)};
    for (size_t step = 0; step < block->depth; step += 2) {
        peaks[0] = larger_magnitude(peaks[0], less_offset(block, step, vector));
        peaks[1] = larger_magnitude(peaks[1], less_offset(block, step + 1, vector));
    }
    return larger_magnitude(peaks[0], peaks[1]);
}

static void find_factors(float *kept, const simd_weight_block *block)
{
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        const vec inverse = 1.0F / column_peaks(block, v);
        for (size_t step = 0; step < block->depth; step++) {
            float *greatest = kept + step * PANEL_WIDTH + v * LANES;
            const vec share = vec_abs(less_offset(block, step, v)) * inverse;
            vec_store(greatest, vec_at_least(vec_load(greatest), share));
        }
    }
}

/* A column that is not finite gets a scale of NaN. */
static void encode(uint8_t *out, const simd_weight_block *block)
{
    typedef uint8_t pair_bytes __attribute__((vector_size(2 * LANES)));
    typedef uint16_t pair_shorts __attribute__((vector_size(sizeof(vec))));
    uint8_t *codes = out + PANEL_WIDTH * sizeof(float);
    vec inverses[PANEL_VECTORS];
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        const vec peaks = column_peaks(block, v);
        const vec scales = vec_select(peaks <= FLT_MAX, peaks / LARGEST_CODE, vec_all(NAN));
        memcpy(out + v * sizeof(vec), &scales, sizeof(vec));
        inverses[v] = 1.0F / scales;
    }
    for (size_t step = 0; step < block->depth; step += 2) {
        const float first = 1.0F / block->factors[step];
        const float second = 1.0F / block->factors[step + 1];
        UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            const vec_bits low = rounded(less_offset(block, step, v) * inverses[v] * first);
            const vec_bits high = rounded(less_offset(block, step + 1, v) * inverses[v] * second);
            const pair_shorts both = (pair_shorts)((low & 0xffffU) | high << 16);
            const pair_bytes pair = __builtin_convertvector(both, pair_bytes);
            memcpy(codes + simd_code_index(PANEL_WIDTH, step, v * LANES), &pair, sizeof(pair));
        }
    }
}

void TIER(simd_fill_quantize)(simd_table *table)
{
    table->integer.quantize_row = quantize_row;
    table->integer.widen_row = widen_row;
    table->integer.sum_row = sum_row;
    table->integer.find_offsets = find_offsets;
    table->integer.find_factors = find_factors;
    table->integer.encode = encode;
}
