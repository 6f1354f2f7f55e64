/* Tensors seen as stacks of matrices, whose leading axes broadcast against each other. */
#ifndef PROVIDERS_COMMON_STACK_H
#define PROVIDERS_COMMON_STACK_H

#include "providers/common/shape.h"

/*
 * Reshape(stored[rows], shape), with neither step carried out. Only an axis before the last two
 * may change, or else the stack has to be gathered first.
 */
typedef struct matrix_stack {
    weft_tensor stored;  /* as indexed: if there are `rows`, dims[0] is their number */
    const int64_t *rows; /* or NULL; where the kernel's inputs lie, and not yet checked */
    int64_t row_limit;   /* of `rows` */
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

/* Whether it is dense and row-major, whatever the strides of its axes of size 1. */
bool lies_densely(const weft_tensor *stored);

/* A tensor repeated to a shape to which it broadcasts. */
weft_tensor broadcast_view(const weft_tensor *tensor, const weft_tensor *shape);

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

/*
 * For a shape whose `count` is not set. SIZE_MAX if they are more than a tensor can have. A
 * negative size counts as a huge one.
 */
size_t count_elements(const weft_tensor *shape);

/* Broadcasts `shape` against `other`, but for the last `skipped` axes. False if they clash. */
bool broadcast_axes(weft_tensor *shape, const weft_tensor *other, int32_t skipped);

/* Whether the shape leaves the last two axes as they are stored. */
bool keeps_matrices(const matrix_stack *stack);

/* The elements to copy before the stack can be read as `shape`, which is nearly always none. */
size_t gathered_count(const matrix_stack *stack);

/* Reads the stack as `shape` from here on. `data` is a dense copy, or NULL if none is needed. */
void settle_stack(matrix_stack *stack, void *data);

/* The error for a row that is negative or not below the limit. Takes the two. */
#define NO_SUCH_ROW "there is no row %" PRId64 " among %" PRId64

#endif
