/* Matrix products on cuBLAS. */
#ifndef CUDA_LINEAR_PRODUCT_H
#define CUDA_LINEAR_PRODUCT_H

#include "providers/common/types.h"
#include "providers/cuda/cuda_provider.h"

/* Strides and steps count elements. */
typedef struct matrix {
    void *data;
    int64_t row_stride;
    int64_t column_stride;
} matrix;

typedef struct batch_axis {
    int64_t size;
    int64_t a_step;
    int64_t b_step;
    int64_t out_step;
} batch_axis;

/* out = a b at each position of a batch, summed in float32 or float64. */
typedef struct product {
    weft_type type;     /* of a and b */
    weft_type out_type; /* that, or its wide type */
    size_t rows;
    size_t columns;
    size_t depth; /* if it is 0, all of `out` must be one dense range */
    matrix a;     /* these two must be legible */
    matrix b;
    matrix out; /* its column stride is 1 */
    int32_t batch_rank;
    batch_axis batch[WEFT_MAX_RANK];
} product;

static inline matrix dense_matrix(const void *data, size_t row_stride)
{
    return (matrix){(void *)data, (int64_t)row_stride, 1};
}

static inline matrix transposed(matrix view)
{
    return (matrix){view.data, view.column_stride, view.row_stride};
}

/* Whether cuBLAS can read a matrix where it lies: by rows or by columns, which do not overlap. */
bool is_legible(matrix view, size_t rows, size_t columns);

/* Adds an axis inside those that the batch has. */
void add_batch_axis(product *job, batch_axis axis);

/* No size but the depth may be 0. */
weft_status multiply(const weft_call *call, product job);

#endif
