/* The shapes of MatMul and Gemm, and what the core fuses into a product. */
#ifndef PROVIDERS_COMMON_PRODUCTS_H
#define PROVIDERS_COMMON_PRODUCTS_H

#include "providers/common/shape.h"

typedef enum fused_function {
    FUSED_NONE,
    FUSED_RELU,
    FUSED_SIGMOID,
    FUSED_TANH,
    FUSED_GELU,
    FUSED_GELU_TANH,
    FUSED_SWISH
} fused_function;

/* A node's `activation`. FUSED_NONE if it has none, or an unknown one. */
fused_function read_fused_function(const weft_node *node);

static inline int32_t batch_rank(const weft_tensor *tensor)
{
    return tensor->rank > 2 ? tensor->rank - 2 : 0;
}

/* An operand's batch axis, counted from the innermost. One that it lacks has size 1. */
static inline int64_t batch_size(const weft_tensor *tensor, int32_t from_inner)
{
    int32_t axis = batch_rank(tensor) - 1 - from_inner;
    return axis < 0 ? 1 : tensor->dims[axis];
}

static inline ptrdiff_t batch_stride(const weft_tensor *tensor, int32_t from_inner)
{
    bool repeats = batch_size(tensor, from_inner) == 1;
    return repeats ? 0 : tensor->strides[batch_rank(tensor) - 1 - from_inner];
}

static inline int32_t result_batch_rank(const weft_tensor *a, const weft_tensor *b)
{
    return batch_rank(a) > batch_rank(b) ? batch_rank(a) : batch_rank(b);
}

static inline const weft_tensor *bias_of(const weft_call *call)
{
    return call->input_count > 2 ? call->inputs[2] : NULL;
}

/* Each checks the inputs and sets the output's shape. */
weft_status shape_matmul(weft_call *call);
weft_status shape_gemm(weft_call *call, bool transposes_a, bool transposes_b);

/* The `supports` of the core's Gather of a matrix that a product also uses. */
const char *supports_tied_gather(const weft_setup *setup);

#endif
