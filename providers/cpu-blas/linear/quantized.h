/*
 * Products with weights of 8 or 4 bits. A weight is scale * (code - zero point), with a scale and a
 * zero point for each block of a column's depth. All sums are of integers, and nothing
 * saturates. What a product means depends on its types:
 *
 * - `a` and `out` float32: each row is scaled by its own largest magnitude and rounded to 16 bits.
 *   A row with a NaN or an infinity gives NaN throughout.
 * - `a` int8 or uint8, `out` float32: for each block, the exact sum is converted, multiplied by the
 *   product of the two scales, and added to `start`.
 * - `a` int8 or uint8, `out` and `start` int32: the exact sum, which wraps around. No scale is
 * read.
 */
#ifndef CPU_BLAS_LINEAR_QUANTIZED_H
#define CPU_BLAS_LINEAR_QUANTIZED_H

#include "providers/cpu-blas/linear/product.h"

/* For products no deeper than `depth`. The format's type is int8 or int4. */
multiplier quantized_multiplier(const simd_table *simd, weight_format format, size_t depth);

/* What the codes in one row of an 8-bit `a` stand for. */
static inline simd_coding coding_of_row(const product *job, size_t row)
{
    const bool is_signed = job->a.type == WEFT_INT8;
    const uint8_t *given = matrix_from(job->a_zero_points, row, 0).data;
    const float *scale = matrix_from(job->a_scales, row, 0).data;
    const int32_t zero_point = given == NULL ? 0 : is_signed ? (int8_t)*given : *given;
    return (simd_coding){scale == NULL ? 1.0F : *scale, zero_point, is_signed};
}

/* Weights that are integers already. Any stride will do, and one of 0 repeats a value. */
typedef struct quantized_matrix {
    matrix codes;       /* depth by columns, int8 or uint8; for int4, from -8 to 7 or 0 to 15 */
    matrix scales;      /* float32, blocks by columns; no data for ones */
    matrix zero_points; /* as the codes, but blocks by columns; no data for zeros */
} quantized_matrix;

/*
 * Writes packed_columns() times packed_column_bytes() bytes. Panels are independent, so a matrix
 * can be packed a few of them at a time, in any order. The format may do without zero points only
 * if all of them are 0 for signed codes, or the middle (128 or 8) for unsigned ones.
 */
void pack_quantized(const multiplier *self, void *packed, const quantized_matrix *b, size_t depth,
                    size_t columns);

#endif
