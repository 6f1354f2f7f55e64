/*
 * The kernels for weights of 8 and 4 bits, and how those are laid out.
 *
 * A panel is a run of blocks of depth. A block holds a float scale for each of the panel's columns,
 * then perhaps an int8 zero point for each, and then signed codes, padded to whole groups of
 * steps. Each pair of steps has two bytes for each column. With 4 bits, every second pair lies in
 * the high halves of the bytes of the one before. Nothing need be aligned.
 */
#ifndef CPU_BLAS_SIMD_INTEGER_H
#define CPU_BLAS_SIMD_INTEGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SIMD_GROUP_DEPTH = 16,
    SIMD_WIDEST_PANEL = 32, /* of any tier */

    /* So many products of a 16-bit number and a difference of two bytes always fit 32 bits. */
    SIMD_SAFE_DEPTH = 256
};

/* Where a code of 8 bits lies among its block's. */
static inline size_t simd_code_index(size_t panel_width, size_t step, size_t column)
{
    return (step / 2 * panel_width + column) * 2 + step % 2;
}

/*
 * Adds a b to `out`. Each block of depth is cut into spans, whose sums are exact but for wrapping
 * around. All three depths are whole groups, and the last block and its last span may be short.
 *
 * `a` is a run of strips of `tile_rows` rows, the last of which may have fewer. In a strip the rows
 * take turns, a group at a time.
 */
typedef struct simd_integer_gemm {
    size_t rows;
    size_t columns;
    size_t depth;
    size_t block_depth;
    size_t span_depth;
    const int16_t *a;
    const float *a_scales;  /* for each row; NULL to add the bare sums to an int32 `out` */
    const uint32_t *a_sums; /* of each span, as spans by rows; NULL if b has no zero points */
    const uint8_t *b;
    size_t panel_bytes;
    bool has_nibbles;
    void *out;
    ptrdiff_t out_stride;
} simd_integer_gemm;

/*
 * Rounds a row to whole multiples of the scale that it returns, within 32767 either way. The scale
 * is NaN if an element is not finite.
 */
typedef float simd_quantize_row_fn(int16_t *out, const float *in, size_t count);

/* out = in - zero_point, for bytes of either kind. */
typedef void simd_widen_row_fn(int16_t *out, const uint8_t *in, size_t count, bool is_signed,
                               int16_t zero_point);

/*
 * One block of one panel on its way to 8 bits. A weight is kept as
 * offsets[step] + factors[step] * scales[column] * code.
 */
typedef struct simd_weight_block {
    size_t depth;         /* whole groups */
    const float *weights; /* depth by panel_width */
    const float *offsets;
    const float *factors;
} simd_weight_block;

/* Gathers something of each weight in `kept`, which is laid out as the weights are. */
typedef void simd_survey_fn(float *kept, const simd_weight_block *block);

typedef struct simd_integer_kernels {
    void (*gemm)(const simd_integer_gemm *job);
    simd_quantize_row_fn *quantize_row;
    simd_widen_row_fn *widen_row;
    uint32_t (*sum_row)(const int16_t *in, size_t count); /* wraps around */
    simd_survey_fn *find_offsets; /* keeps what lies nearest to 0 between `kept` and the weight */
    simd_survey_fn *find_factors; /* keeps the greatest share of a column's largest magnitude */
    void (*encode)(uint8_t *out, const simd_weight_block *block); /* scales and codes */
} simd_integer_kernels;

/* A row of unsigned codes stands for scale * (code - zero_point). */
typedef struct simd_byte_row {
    uint32_t zero_point;
    uint32_t sum; /* of code - zero_point, without the padding; wraps around */
    float scale;
} simd_byte_row;

/*
 * out = start + a b, with the bits that simd_integer_gemm gives, for a b of 8 bits that has one
 * block. `a` is dense. Both are padded with codes of 0 to `depth`, which is whole groups.
 */
typedef struct simd_byte_gemm {
    size_t rows;
    size_t columns;
    size_t depth;
    const uint8_t *a;
    const simd_byte_row *lines;
    const uint8_t *b;
    size_t panel_bytes;
    bool has_zero_points;
    bool is_scaled;    /* or else `start` and `out` are int32, for the bare sums */
    const void *start; /* NULL for zeros; may be `out` */
    ptrdiff_t start_stride;
    void *out;
    ptrdiff_t out_stride;
    uint8_t *quads; /* room for `depth` times `tile_width` bytes */
} simd_byte_gemm;

/* All NULL in a tier that would gain nothing by them. */
typedef struct simd_byte_kernels {
    void (*gemm)(const simd_byte_gemm *job);

    /* Adds 128 to signed codes, in place. Gives the sum of the unsigned ones. */
    uint32_t (*make_unsigned)(uint8_t *row, size_t count, bool is_signed);
    size_t tile_width;
} simd_byte_kernels;

#endif
