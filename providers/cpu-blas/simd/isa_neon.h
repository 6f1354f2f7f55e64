/* NEON with dot products: 32 registers of 4 floats. Included by tier.h. */
#ifndef CPU_BLAS_SIMD_ISA_NEON_H
#define CPU_BLAS_SIMD_ISA_NEON_H

#include <arm_neon.h>

#define TIER(name) name##_neon
#define HAS_BYTE_DOTS

enum {
    LANES = 4,
    PANEL_VECTORS = 4,
    TILE_ROWS = 6, /* 24 sums, four vectors of b and one of a */
    TILE_PANELS = 1,
    STREAMS = 4,
    STREAM_CACHE = 2,
    THIN_ROWS = TILE_ROWS / 2 + 1,
    BLOCK_ROWS = 192,
    NARROW_ROWS = 24,
    BLOCK_COLUMNS = 64,
    BLOCK_DEPTH = 512 /* two blocks of b, in use and prefetched, fill half of a 512 KB L2 */
};

typedef float vec __attribute__((vector_size(16)));
typedef uint32_t vec_bits __attribute__((vector_size(16)));
typedef int16_t vec_shorts __attribute__((vector_size(16)));

INLINE vec vec_all(float x)
{
    return vdupq_n_f32(x);
}

INLINE vec vec_lane_numbers(void)
{
    return (vec){0, 1, 2, 3};
}

/* a * b + c */
INLINE vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

/* Both give `x` if either is NaN, which the processor's own minimum and maximum do not. */
INLINE vec vec_at_least(vec x, vec limit)
{
    return vbslq_f32(vcgtq_f32(limit, x), limit, x);
}

INLINE vec vec_at_most(vec x, vec limit)
{
    return vbslq_f32(vcltq_f32(limit, x), limit, x);
}

INLINE vec vec_sqrt(vec x)
{
    return vsqrtq_f32(x);
}

/* Both touch only the first `count` floats. The other lanes load as zero. */
INLINE vec vec_load_first(const float *from, size_t count)
{
    vec value = {0};
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        value[lane] = lane < count ? from[lane] : 0.0F;
    }
    return value;
}

INLINE void vec_store_first(float *to, vec value, size_t count)
{
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        if (lane < count) {
            to[lane] = value[lane];
        }
    }
}

INLINE void vec_transpose(vec rows[LANES])
{
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]);
    const float32x4x2_t odd = vzipq_f32(rows[1], rows[3]);
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        rows[2 * half] = vzip1q_f32(even.val[half], odd.val[half]);
        rows[2 * half + 1] = vzip2q_f32(even.val[half], odd.val[half]);
    }
}

/* The even lanes of `front`, and then the odd ones of `back`. */
INLINE vec vec_alternate(vec front, vec back)
{
    return vuzp1q_f32(front, vrev64q_f32(back));
}

/* Both widen LANES halves. */
INLINE vec vec_load_bfloat16(const void *from)
{
    return (vec)vshll_n_u16(vreinterpret_u16_u8(vld1_u8(from)), 16);
}

INLINE vec vec_load_float16(const void *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

/* Both widen signed bytes: two for each lane, or one. */
INLINE vec_shorts vec_load_bytes(const void *from)
{
    return vmovl_s8(vld1_s8(from));
}

INLINE vec_bits vec_load_lane_bytes(const void *from)
{
    int32_t bytes = 0;
    memcpy(&bytes, from, sizeof(bytes));
    return (vec_bits)vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(bytes)))));
}

/* Adds to each lane the products of its two shorts. */
INLINE vec_bits vec_add_pairs(vec_bits sums, vec_shorts a, vec_shorts b)
{
    const int32x4_t low = vmull_s16(vget_low_s16(a), vget_low_s16(b));
    return sums + (vec_bits)vpaddq_s32(low, vmull_high_s16(a, b));
}

/* ---- Sixteen steps of a product of shorts with bytes ---- */

/* The codes of LANES columns: in each vector, four steps of each column. */
typedef struct byte_group {
    int8x16_t quads[4];
    int32x4_t excess; /* -128 times each column's sum */
} byte_group;

/* Two steps of each column lie together, and the next two `stride` bytes on. */
INLINE byte_group load_byte_group(const uint8_t *codes, size_t stride, bool has_nibbles)
{
    byte_group group = {.excess = vdupq_n_s32(0)};
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        const int8_t *at = (const int8_t *)codes + i * stride * (has_nibbles ? 1 : 2);
        const int8x8_t first = has_nibbles ? vshr_n_s8(vshl_n_s8(vld1_s8(at), 4), 4) : vld1_s8(at);
        const int8x8_t second = has_nibbles ? vshr_n_s8(vld1_s8(at), 4) : vld1_s8(at + stride);
        group.quads[i] = (int8x16_t)vzip1q_s16((int16x8_t)vcombine_s8(first, first),
                                               (int16x8_t)vcombine_s8(second, second));
        group.excess = vdotq_s32(group.excess, group.quads[i], vdupq_n_s8(INT8_MIN));
    }
    return group;
}

INLINE int32x4_t add_dots(int32x4_t sums, const byte_group *group, int8x16_t bytes)
{
    sums = vdotq_laneq_s32(sums, group->quads[0], bytes, 0);
    sums = vdotq_laneq_s32(sums, group->quads[1], bytes, 1);
    sums = vdotq_laneq_s32(sums, group->quads[2], bytes, 2);
    return vdotq_laneq_s32(sums, group->quads[3], bytes, 3);
}

/* A short is 256 times its high byte, plus its low byte made signed, plus 128. */
INLINE vec_bits vec_add_group(vec_bits sums, const int16_t *shorts, const byte_group *group)
{
    const int8x16x2_t bytes = vld2q_s8((const int8_t *)shorts);
    const int32x4_t low = add_dots(vsubq_s32((int32x4_t)sums, group->excess), group,
                                   veorq_s8(bytes.val[0], vdupq_n_s8(INT8_MIN)));
    return (vec_bits)vmlaq_n_s32(low, add_dots(vdupq_n_s32(0), group, bytes.val[1]), 256);
}

#endif
