/* Gemm: alpha A B + beta C, and the core's fusion of it with an activation. */
#include "providers/common/products.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/convert.h"

typedef struct gemm_state {
    product_state product;
    bool transposes_a;
    bool transposes_b;
    float alpha;
    float beta;
} gemm_state;

static weft_status prepare_gemm(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(gemm_state)));
    gemm_state *state = setup->state;
    state->transposes_a = host->attribute_int(setup->node, "transA", 0) != 0;
    state->transposes_b = host->attribute_int(setup->node, "transB", 0) != 0;
    state->alpha = host->attribute_float(setup->node, "alpha", 1.0F);
    state->beta = host->attribute_float(setup->node, "beta", 1.0F);
    return pack_constant_matrix(setup, 1, state->transposes_b);
}

static weft_status reshape_gemm(weft_call *call)
{
    const gemm_state *state = call->state;
    TRY(shape_gemm(call, state->transposes_a, state->transposes_b));
    return request_scratch(call, call->threads, state->product.multiplier.scratch_size);
}

/* C with the result's shape, or no data if it does not count. */
static matrix addend(const gemm_state *state, const weft_tensor *c)
{
    if (c == NULL || state->beta == 0.0F) {
        return (matrix){0};
    }
    int64_t columns = c->rank > 0 ? c->dims[c->rank - 1] : 1;
    bool has_rows = c->rank == 2 && c->dims[0] != 1;
    return (matrix){c->data, c->type, has_rows ? columns : 0, columns != 1};
}

/* out = alpha out + beta c, in float64 whatever the type. */
static void scale_and_add(const gemm_state *state, const product *job, matrix c)
{
    for (size_t row = 0; row < job->rows; row++) {
        for (size_t column = 0; column < job->columns; column += CHUNK) {
            size_t count = at_most(job->columns - column, CHUNK);
            double sums[CHUNK];
            double added[CHUNK] = {0};
            strip out = {matrix_at(job->out, row, column), job->out.type, 1};
            convert_elements((strip){sums, WEFT_FLOAT64, 1}, out, count);
            if (c.data != NULL) {
                strip from = {matrix_at(c, row, column), c.type, c.column_stride};
                convert_elements((strip){added, WEFT_FLOAT64, 1}, from, count);
            }
            for (size_t i = 0; i < count; i++) {
                sums[i] = state->alpha * sums[i] + state->beta * added[i];
            }
            convert_elements(out, (strip){sums, WEFT_FLOAT64, 1}, count);
        }
    }
}

static weft_status run_gemm(weft_call *call)
{
    const gemm_state *state = call->state;
    const multiplier *by = &state->product.multiplier;
    const matrix a = tensor_matrix(call->inputs[0]);
    const matrix b = tensor_matrix(call->inputs[1]);
    const matrix c = addend(state, call->inputs[2]);
    const weft_tensor *out = call->outputs[0];
    product job = {
        .rows = (size_t)out->dims[0],
        .columns = (size_t)out->dims[1],
        .depth = (size_t)call->inputs[0]->dims[!state->transposes_a],
        .a = state->transposes_a ? transposed(a) : a,
        .b = state->transposes_b ? transposed(b) : b,
        .out = dense_matrix(out->data, out->type, (size_t)out->dims[1]),
    };
    if (state->product.packed != NULL) {
        job.b = packed_matrix(by, state->product.packed, job.depth);
        job.b_is_packed = true;
    }

    if (state->alpha != 1.0F || (c.data != NULL && state->beta != 1.0F)) {
        TRY(multiply_parallel(call, by, &job, NULL));
        scale_and_add(state, &job, c);
        job.activation = state->product.activation;
        activate_product(&job);
        return WEFT_OK;
    }
    job.activation = state->product.activation;
    job.start = c;
    if (c.data != NULL && c.column_stride != 1) {
        start_product(by, &job);
        job.start = job.out;
    }
    return multiply_parallel(call, by, &job, NULL);
}

#define GEMM                                                                                       \
    .op = "Gemm", .required_inputs = 2, .max_inputs = 3, .max_outputs = 1,                         \
    .strided_inputs = WEFT_INPUT(0) | WEFT_INPUT(1), .data = "N>N", .supports = supports_linear,   \
    .prepare = prepare_gemm, .reshape = reshape_gemm, .run = run_gemm

weft_status register_gemm(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {GEMM},
        {GEMM, .domain = "weft", .last_opset = 1},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
