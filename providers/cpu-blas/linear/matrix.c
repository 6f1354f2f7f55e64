#include "providers/cpu-blas/linear/matrix.h"

#include <string.h>

#include "providers/cpu-blas/ops/convert.h"

/* Below this many elements, a plain loop is quicker than vectors. */
enum {
    SHORT_ROW = 4,
    SHORT_SIDE = 8 /* of a matrix to transpose */
};

static void copy_floats(const simd_table *simd, matrix to, matrix from, size_t rows, size_t columns)
{
    float *out = to.data;
    const float *in = from.data;
    if (to.column_stride == 1 && from.column_stride == 1 && columns >= SHORT_ROW) {
        simd->copy_rows(out, to.row_stride, in, from.row_stride, rows, columns);
    } else if (to.column_stride == 1 && from.row_stride == 1 && rows >= SHORT_SIDE &&
               columns >= SHORT_SIDE) {
        simd->transpose(out, to.row_stride, in, from.column_stride, columns, rows);
    } else if (to.column_stride == 1 && from.column_stride == 2 && columns >= SHORT_ROW) {
        simd->copy_alternate(out, to.row_stride, in, from.row_stride, rows, columns);
    } else if (rows <= columns) {
        for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
            for (ptrdiff_t column = 0; column < (ptrdiff_t)columns; column++) {
                out[row * to.row_stride + column * to.column_stride] =
                    in[row * from.row_stride + column * from.column_stride];
            }
        }
    } else {
        copy_floats(simd, transposed(to), transposed(from), columns, rows);
    }
}

void copy_matrix(const simd_table *simd, matrix to, matrix from, size_t rows, size_t columns)
{
    if (rows == 0 || columns == 0) {
        return;
    }
    if (to.row_stride == 1 && to.column_stride != 1) {
        copy_matrix(simd, transposed(to), transposed(from), columns, rows);
    } else if (to.type == WEFT_FLOAT32 && from.type == WEFT_FLOAT32) {
        copy_floats(simd, to, from, rows, columns);
    } else {
        for (size_t row = 0; row < rows; row++) {
            convert_elements((strip){matrix_at(to, row, 0), to.type, to.column_stride},
                             (strip){matrix_at(from, row, 0), from.type, from.column_stride},
                             columns);
        }
    }
}

void clear_matrix(matrix to, size_t rows, size_t columns)
{
    for (size_t row = 0; row < rows && columns > 0; row++) {
        memset(matrix_at(to, row, 0), 0, columns * element_size(to.type));
    }
}
