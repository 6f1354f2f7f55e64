/* Tensors seen as stacks of matrices, whose leading axes broadcast against each other. */
#ifndef CPU_BLAS_ATTENTION_STACK_H
#define CPU_BLAS_ATTENTION_STACK_H

#include "providers/cpu-blas/linear/matrix.h"

/*
 * Reshape(stored[rows], shape), with neither step carried out. Only an axis before the last two
 * may change, unless the stack is first passed to gather_stack().
 */
typedef struct matrix_stack {
    weft_tensor stored;  /* as indexed: if there are `rows`, dims[0] is their number */
    const int64_t *rows; /* or NULL */
    weft_tensor shape;   /* only its rank and dims count */
} matrix_stack;

/* The tensor as it is. */
matrix_stack plain_stack(const weft_tensor *tensor);

/* What a Reshape is given. */
typedef struct shape_request {
    const weft_tensor *sizes; /* int64; NULL to keep the shape */
    bool allows_zero;
} shape_request;

/* `rows` is an int64 list, or NULL. An empty one stands for all of them. */
weft_status open_stack(matrix_stack *stack, const weft_tensor *stored, const weft_tensor *rows,
                       shape_request shape);

/* A tensor of that shape, whose number of elements must fit, at `data`. */
weft_tensor dense_view(const weft_tensor *shape, void *data);

/* The size of an axis, counted from 1 at the last. One that the tensor lacks has size 1. */
static inline int64_t size_from_back(const weft_tensor *tensor, int32_t back)
{
    return back <= tensor->rank ? tensor->dims[tensor->rank - back] : 1;
}

/* Likewise its stride, which is 0 if its size is 1. */
static inline ptrdiff_t stride_from_back(const weft_tensor *tensor, int32_t back)
{
    return size_from_back(tensor, back) == 1 ? 0 : tensor->strides[tensor->rank - back];
}

/* Broadcasts `shape` against `other`, but for the last `skipped` axes. False if they clash. */
bool broadcast_axes(weft_tensor *shape, const weft_tensor *other, int32_t skipped);

/* The floats of working memory that gather_stack() needs, which is nearly always none. */
size_t gathered_floats(const matrix_stack *stack);

/* Makes a stack whose shape cuts across its stored matrices readable, by a copy if need be. */
void gather_stack(const weft_call *call, matrix_stack *stack, float *spare);

/*
 * The matrix that meets the one at `position` of `batch`, which is a shape to which the stack
 * broadcasts. An axis of size 1 has the stride 0.
 */
matrix stack_matrix(const matrix_stack *stack, const weft_tensor *batch, size_t position);

#endif
