/* MatMul, as numpy defines it, and the core's fusion of it with a bias and an activation. */
#include "providers/common/products.h"
#include "providers/cpu-blas/linear/linear.h"

static weft_status prepare_matmul(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(product_state)));
    return pack_constant_matrix(setup, 1, false);
}

static weft_status reshape_matmul(weft_call *call)
{
    const product_state *state = call->state;
    TRY(shape_matmul(call));
    return request_scratch(call, call->threads, state->multiplier.scratch_size);
}

/* A vector is a matrix of one row. */
static matrix as_matrix(const weft_tensor *tensor)
{
    if (tensor->rank == 1) {
        return (matrix){tensor->data, tensor->type, tensor->dims[0], tensor->strides[0]};
    }
    return tensor_matrix(tensor);
}

/* Products that share their b, and whose rows are evenly spaced, are one taller product. */
static void stack_rows(product *job, tensor_walk *batch)
{
    walk_axis *inner = walk_inner(batch);
    bool even = job->rows == 1 || inner->steps[1] == (ptrdiff_t)job->rows * job->a.row_stride;
    if (inner->size == 1 || inner->steps[2] != 0 || !even) {
        return;
    }
    if (job->rows == 1) {
        job->a.row_stride = inner->steps[1];
    }
    job->rows *= inner->size;
    batch->count /= inner->size;
    inner->size = 1;
}

static weft_status run_matmul(weft_call *call)
{
    const product_state *state = call->state;
    const weft_tensor *a = call->inputs[0];
    const weft_tensor *b = call->inputs[1];
    const weft_tensor *bias = bias_of(call);
    const weft_tensor *out = call->outputs[0];
    product job = {
        .rows = a->rank > 1 ? (size_t)a->dims[a->rank - 2] : 1,
        .columns = b->rank > 1 ? (size_t)b->dims[b->rank - 1] : 1,
        .depth = (size_t)a->dims[a->rank - 1],
        .a = as_matrix(a),
        .b = b->rank > 1 ? as_matrix(b) : transposed(as_matrix(b)),
        .start = dense_matrix(bias == NULL ? NULL : bias->data, out->type, 0),
        .activation = state->activation,
    };
    job.out = dense_matrix(out->data, out->type, job.columns);
    if (job.depth == 0) {
        job.rows = out->count / job.columns;
        multiply(&state->multiplier, &job, call->scratch);
        return WEFT_OK;
    }
    if (state->packed != NULL) {
        job.b = packed_matrix(&state->multiplier, state->packed, job.depth);
        job.b_is_packed = true;
    }

    tensor_walk batch;
    walk_start(&batch);
    const int32_t rank = result_batch_rank(a, b);
    for (int32_t axis = 0; axis < rank; axis++) {
        int32_t from_inner = rank - 1 - axis;
        walk_add(&batch, (walk_axis){(size_t)out->dims[axis],
                                     {out->strides[axis], batch_stride(a, from_inner),
                                      batch_stride(b, from_inner)}});
    }
    stack_rows(&job, &batch);
    return multiply_parallel(call, &state->multiplier, &job, &batch);
}

#define MATMUL                                                                                     \
    .op = "MatMul", .required_inputs = 2, .max_outputs = 1,                                        \
    .strided_inputs = WEFT_INPUT(0) | WEFT_INPUT(1), .data = "N>N", .supports = supports_linear,   \
    .prepare = prepare_matmul, .reshape = reshape_matmul, .run = run_matmul

weft_status register_matmul(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {MATMUL, .max_inputs = 2},
        {MATMUL, .max_inputs = 3, .domain = "weft", .last_opset = 1},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
