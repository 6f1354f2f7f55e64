/* MatMul and Gemm, and the core's fusions of them with a bias and an activation. */
#include <string.h>

#include "providers/cuda/linear/linear.h"
#include "providers/cuda/ops/copy.h"

/* A MatMul is a Gemm with the default attributes, on a batch. */
typedef struct matmul_state {
    bool is_gemm;
    bool transposes[2];
    float alpha;
    float beta;
    fused_function activation;
} matmul_state;

typedef struct matmul_plan {
    product_finish finish;
    product_sums sums;
    void *copies[2]; /* for operands that cuBLAS cannot read where they lie */
    scratch_cutter cutter;
} matmul_plan;

static weft_status prepare_matmul(weft_setup *setup)
{
    const weft_node *node = setup->node;
    matmul_state state = {.alpha = 1.0F, .beta = 1.0F, .activation = read_fused_function(node)};
    if (strcmp(host->node_op(node), "Gemm") == 0) {
        state.is_gemm = true;
        state.transposes[0] = host->attribute_int(node, "transA", 0) != 0;
        state.transposes[1] = host->attribute_int(node, "transB", 0) != 0;
        state.alpha = host->attribute_float(node, "alpha", 1.0F);
        state.beta = host->attribute_float(node, "beta", 1.0F);
    }
    return keep_state(setup, &state, sizeof(state));
}

/* The last two axes. A vector is one row. */
static matrix last_axes(const weft_tensor *tensor)
{
    return (matrix){tensor->data, stride_from_back(tensor, 2), stride_from_back(tensor, 1)};
}

static bool needs_copy(const weft_tensor *factor)
{
    return factor->count > 0 && !is_legible(last_axes(factor), (size_t)size_from_back(factor, 2),
                                            (size_t)size_from_back(factor, 1));
}

/* A second operand that is a vector is one column. */
static bool is_transposed(const weft_call *call, size_t input)
{
    const matmul_state *state = call->state;
    return state->transposes[input] || (input == 1 && call->inputs[1]->rank == 1);
}

static size_t operand_size(const weft_call *call, size_t input, bool of_columns)
{
    return (size_t)size_from_back(call->inputs[input],
                                  of_columns != is_transposed(call, input) ? 1 : 2);
}

static matmul_plan plan_matmul(const weft_call *call, void *scratch)
{
    const matmul_state *state = call->state;
    const weft_tensor *addend = bias_of(call);
    matmul_plan plan = {
        .cutter.memory = scratch,
        .finish.type = call->inputs[0]->type,
        .finish.activation = state->activation,
        .finish.alpha = state->alpha,
        .finish.rows = operand_size(call, 0, false),
        .finish.columns = operand_size(call, 1, true),
    };
    if (addend != NULL) {
        plan.finish.beta = state->beta;
        plan.finish.addend = addend->data;
        plan.finish.row_step = (size_t)stride_from_back(addend, 2);
        plan.finish.column_step = (size_t)stride_from_back(addend, 1);
    }
    for (size_t i = 0; i < 2; i++) {
        const weft_tensor *factor = call->inputs[i];
        plan.copies[i] = cut_scratch(&plan.cutter, needs_copy(factor) ? factor->count : 0,
                                     element_size(factor->type));
    }
    plan.sums = place_sums(&plan.cutter, &plan.finish, call->outputs[0]);
    return plan;
}

static weft_status reshape_matmul(weft_call *call)
{
    const matmul_state *state = call->state;
    TRY(state->is_gemm ? shape_gemm(call, state->transposes[0], state->transposes[1])
                       : shape_matmul(call));
    call->scratch_size = plan_matmul(call, NULL).cutter.used;
    return WEFT_OK;
}

/* Gives an input where it lies, or else a dense copy in `spare`. */
static weft_status read_operand(const weft_call *call, size_t input, void *spare,
                                weft_tensor *factor, matrix *view)
{
    *factor = *call->inputs[input];
    if (needs_copy(factor)) {
        *factor = dense_view(factor, spare);
        TRY(copy_view(call->stream, factor, call->inputs[input]));
    }
    *view = is_transposed(call, input) ? transposed(last_axes(factor)) : last_axes(factor);
    return WEFT_OK;
}

static weft_status run_matmul(weft_call *call)
{
    const matmul_plan plan = plan_matmul(call, call->scratch);
    const weft_tensor *out = call->outputs[0];
    product job = {
        .type = out->type,
        .out_type = plan.sums.type,
        .rows = plan.finish.rows,
        .columns = plan.finish.columns,
        .depth = operand_size(call, 0, true),
        .out = dense_matrix(plan.sums.data, plan.finish.columns),
    };
    weft_tensor a;
    weft_tensor b;
    TRY(read_operand(call, 0, plan.copies[0], &a, &job.a));
    TRY(read_operand(call, 1, plan.copies[1], &b, &job.b));
    const int32_t rank = result_batch_rank(&a, &b);
    for (int32_t axis = 0; axis < rank; axis++) {
        const int32_t from_inner = rank - 1 - axis;
        add_batch_axis(&job, (batch_axis){out->dims[axis], batch_stride(&a, from_inner),
                                          batch_stride(&b, from_inner), out->strides[axis]});
    }
    TRY(multiply(call, job));
    return finish_product(call->stream, &plan.finish, out, job.out.data);
}

#define PRODUCT(name, inputs)                                                                      \
    .op = (name), .required_inputs = 2, .max_inputs = (inputs), .max_outputs = 1,                  \
    .strided_inputs = WEFT_INPUT(0) | WEFT_INPUT(1), .supports = supports_product,                 \
    .prepare = prepare_matmul, .reshape = reshape_matmul, .run = run_matmul

weft_status register_matmul(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {PRODUCT("MatMul", 2)},
        {PRODUCT("Gemm", 3)},
        {PRODUCT("MatMul", 3), .domain = "weft", .last_opset = 1},
        {PRODUCT("Gemm", 3), .domain = "weft", .last_opset = 1},
    };
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
