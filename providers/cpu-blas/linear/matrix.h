/* Views of matrices with any strides. */
#ifndef CPU_BLAS_LINEAR_MATRIX_H
#define CPU_BLAS_LINEAR_MATRIX_H

#include "providers/common/types.h"
#include "providers/cpu-blas/cpu_blas.h"

/* Strides count elements. */
typedef struct matrix {
    void *data;
    weft_type type;
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;
} matrix;

static inline matrix dense_matrix(const void *data, weft_type type, size_t row_stride)
{
    return (matrix){(void *)data, type, (ptrdiff_t)row_stride, 1};
}

/* The last two axes of a tensor. */
static inline matrix tensor_matrix(const weft_tensor *tensor)
{
    const int64_t *strides = tensor->strides + tensor->rank - 2;
    return (matrix){tensor->data, tensor->type, strides[0], strides[1]};
}

static inline matrix transposed(matrix view)
{
    return (matrix){view.data, view.type, view.column_stride, view.row_stride};
}

static inline void *matrix_at(matrix view, size_t row, size_t column)
{
    ptrdiff_t offset = (ptrdiff_t)row * view.row_stride + (ptrdiff_t)column * view.column_stride;
    return element_at(view.data, offset, view.type);
}

/* The part that starts at an element. A view with no data stays so. */
static inline matrix matrix_from(matrix view, size_t row, size_t column)
{
    if (view.data != NULL) {
        view.data = matrix_at(view, row, column);
    }
    return view;
}

/* Copies, converting the type if need be. The two must not overlap. */
void copy_matrix(const simd_table *simd, matrix to, matrix from, size_t rows, size_t columns);

/* `to` must have a column stride of 1. */
void clear_matrix(matrix to, size_t rows, size_t columns);

static inline size_t parts_of(size_t count, size_t part)
{
    return count / part + (count % part != 0);
}

static inline size_t round_up(size_t count, size_t multiple)
{
    return parts_of(count, multiple) * multiple;
}

/* The size of equal parts that are no larger than `most`, a multiple of `grain`. */
static inline size_t even_part(size_t count, size_t most, size_t grain)
{
    return count <= most ? count : round_up(parts_of(count, parts_of(count, most)), grain);
}

#endif
