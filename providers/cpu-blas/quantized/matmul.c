/*
 * Every product whose B has a byte for each code: MatMulInteger, QLinearMatMul, com.microsoft's
 * MatMulIntegerToFloat and DynamicQuantizeMatMul, and the core's QuantizedMatMul.
 */
#include "providers/common/products.h"
#include "providers/cpu-blas/quantized/operands.h"
#include "providers/cpu-blas/quantized/operators.h"
#include "providers/cpu-blas/quantized/scaling.h"

typedef struct matmul_state {
    product_state product;
    bool quantizes_a; /* as DynamicQuantizeLinear does */
    bool is_fused;
    bool transposed;
} matmul_state;

/* The scratch holds the multiplier's, and then these parts where they are needed. */
typedef struct matmul_plan {
    operands given;
    code_layout layout;
    multiplier by;
    size_t packed_at;
    size_t codes_at; /* of A */
    size_t sums_at;
    size_t scratch_size;
} matmul_plan;

/* ---- Shapes ---- */

static bool is_for_rows(input_role role)
{
    return role == ROLE_A_SCALE || role == ROLE_A_ZERO;
}

/* A parameter for each row of A or column of B is a vector, or has size 1 on the summed axis. */
static weft_status check_lines(const operands *given, input_role role)
{
    const weft_tensor *found = given->of[role];
    const weft_tensor *codes = given->of[is_for_rows(role) ? ROLE_A : ROLE_B];
    const int32_t kept = is_for_rows(role) ? 2 : 1;
    if (found == NULL || found->rank < 2 || found->count == 1 || codes->rank < 2) {
        return check_parameter(given, role, codes->rank < 2 ? 1 : codes->dims[codes->rank - kept]);
    }
    weft_tensor wanted = *codes;
    wanted.dims[wanted.rank - 3 + kept] = 1;
    bool fits = found->rank <= wanted.rank;
    for (int32_t back = 1; fits && back <= found->rank; back++) {
        const int64_t size = found->dims[found->rank - back];
        fits = size == 1 || size == wanted.dims[wanted.rank - back];
    }
    return fits ? WEFT_OK
                : host->fail(WEFT_ERROR_ARGUMENT, "%s is %s, which does not broadcast to %s",
                             role_name(role), shown(found).text, shown(&wanted).text);
}

static weft_status check_parameters(const operands *given, bool is_fused)
{
    TRY(check_lines(given, ROLE_A_SCALE));
    TRY(check_lines(given, ROLE_A_ZERO));
    TRY(is_fused ? WEFT_OK : check_lines(given, ROLE_B_SCALE));
    TRY(is_fused ? WEFT_OK : check_lines(given, ROLE_B_ZERO));
    TRY(check_parameter(given, ROLE_Y_SCALE, 1));
    return check_parameter(given, ROLE_Y_ZERO, 1);
}

static code_layout layout_of(const weft_tensor *b, bool transposed, weft_type result)
{
    return (code_layout){
        .count = 1,
        .depth = (size_t)b->dims[batch_rank(b) + transposed],
        .columns = b->rank > 1 ? (size_t)b->dims[b->rank - 1 - transposed] : 1,
        .transposed = transposed,
        .is_scaled = result == WEFT_FLOAT32,
    };
}

static size_t rows_of(const weft_tensor *a)
{
    return a->rank > 1 ? (size_t)a->dims[a->rank - 2] : 1;
}

/* All of A's matrices are one taller one if they share B and all parameters. */
static size_t rows_at_once(const operands *given)
{
    const weft_tensor *a = given->of[ROLE_A];
    bool stacks = given->of[ROLE_B]->rank <= 2;
    for (input_role role = ROLE_A_SCALE; role <= ROLE_A_ZERO; role++) {
        stacks &= given->of[role] == NULL || given->of[role]->count == 1;
    }
    return stacks ? count_between(a, 0, a->rank - 1) : rows_of(a);
}

static weft_status plan_scratch(matmul_plan *plan, const weft_call *call)
{
    const matmul_state *state = call->state;
    const operands *given = &plan->given;
    size_t at = 0;
    size_t bytes = 0;
    TRY(reserve_scratch(&plan->scratch_size, call->threads, plan->by.scratch_size, &at));
    TRY(state->product.packed == NULL ? packed_bytes(&plan->by, &plan->layout, &bytes) : WEFT_OK);
    TRY(reserve_scratch(&plan->scratch_size, bytes, 1, &plan->packed_at));
    TRY(reserve_scratch(&plan->scratch_size, given->of[ROLE_A]->count, state->quantizes_a,
                        &plan->codes_at));
    const size_t sum_rows = given->of[ROLE_Y_SCALE] != NULL ? rows_at_once(given) : 0;
    return reserve_scratch(&plan->scratch_size, sum_rows, plan->layout.columns * sizeof(int32_t),
                           &plan->sums_at);
}

/* B must have an axis. */
static weft_status plan_matmul(matmul_plan *plan, const weft_call *call)
{
    const matmul_state *state = call->state;
    *plan = (matmul_plan){.given = operands_of(call), .by = state->product.multiplier};
    plan->layout = layout_of(plan->given.of[ROLE_B], state->transposed, call->outputs[0]->type);
    if (state->product.packed == NULL) {
        plan->by = late_multiplier(simd_of(call), plan->layout.depth);
    }
    return plan_scratch(plan, call);
}

static weft_status reshape_matmul(weft_call *call)
{
    const matmul_state *state = call->state;
    operands given = operands_of(call);
    const weft_tensor *b = given.of[ROLE_B];
    weft_tensor turned;
    if (state->transposed) {
        turned = (weft_tensor){.rank = 2, .dims = {b->dims[1], b->dims[0]}};
        given.of[ROLE_B] = &turned;
    }
    weft_call plain = plain_call(call, &given);
    matmul_plan plan;
    TRY(shape_matmul(&plain));
    TRY(check_parameters(&given, state->is_fused));
    TRY(plan_matmul(&plan, call));
    call->scratch_size = plan.scratch_size;
    return WEFT_OK;
}

/* ---- Running ---- */

/* Where a tensor's matrix for a position in the result's batch begins. */
static void *batch_data(const operands *given, const weft_tensor *tensor, size_t position)
{
    ptrdiff_t offset = 0;
    for (int32_t axis = 0; position > 0; axis++) {
        const int64_t a_size = batch_size(given->of[ROLE_A], axis);
        const size_t size = (size_t)(a_size != 1 ? a_size : batch_size(given->of[ROLE_B], axis));
        offset += (ptrdiff_t)(position % size) * batch_stride(tensor, axis);
        position /= size;
    }
    return offset == 0 ? tensor->data : element_at(tensor->data, offset, tensor->type);
}

/* A's parameters as a column, and B's as a row. */
static matrix parameter_at(const operands *given, input_role role, size_t position)
{
    const weft_tensor *found = given->of[role];
    if (found == NULL) {
        return (matrix){0};
    }
    const int32_t axis = found->rank - (is_for_rows(role) && found->rank > 1 ? 2 : 1);
    const matrix row = {batch_data(given, found, position), found->type, 0,
                        axis >= 0 && found->dims[axis] > 1};
    return is_for_rows(role) ? transposed(row) : row;
}

static void pack_late(const matmul_plan *plan, void *packed, size_t position)
{
    const operands *given = &plan->given;
    const weft_tensor *codes = given->of[ROLE_B];
    const quantized_matrix b = {
        dense_matrix(batch_data(given, codes, position), codes->type, plan->layout.columns),
        plan->layout.is_scaled ? parameter_at(given, ROLE_B_SCALE, position) : (matrix){0},
        parameter_at(given, ROLE_B_ZERO, position),
    };
    pack_codes(&plan->by, packed, b, &plan->layout);
}

static void requantize_rows(const matmul_plan *plan, const product *job, matrix out,
                            size_t position)
{
    const matrix a_scales = parameter_at(&plan->given, ROLE_A_SCALE, position);
    const matrix b_scales = parameter_at(&plan->given, ROLE_B_SCALE, position);
    for (size_t row = 0; row < job->rows; row++) {
        requantize(plan->by.simd, &plan->given, matrix_at(out, row, 0), matrix_at(job->out, row, 0),
                   job->columns, *(const float *)matrix_at(a_scales, row, 0), b_scales.data,
                   (size_t)b_scales.column_stride);
    }
}

static weft_status multiply_at(const weft_call *call, const matmul_plan *plan, size_t position)
{
    const product_state *state = call->state;
    const operands *given = &plan->given;
    const weft_tensor *a = given->of[ROLE_A];
    const weft_tensor *bias = given->of[ROLE_BIAS];
    const weft_tensor *result = call->outputs[0];
    const bool requantizes = given->of[ROLE_Y_SCALE] != NULL;
    char *scratch = call->scratch;
    product job = {
        .rows = rows_at_once(given),
        .columns = plan->layout.columns,
        .depth = plan->layout.depth,
        .a = dense_matrix(batch_data(given, a, position), a->type, plan->layout.depth),
        .b_is_packed = true,
        .start = dense_matrix(bias == NULL ? NULL : bias->data, WEFT_FLOAT32, 0),
        .activation = state->activation,
        .a_zero_points = parameter_at(given, ROLE_A_ZERO, position),
        .a_scales = requantizes ? (matrix){0} : parameter_at(given, ROLE_A_SCALE, position),
    };
    const matrix out =
        matrix_from(dense_matrix(result->data, result->type, job.columns), position * job.rows, 0);
    job.out = requantizes ? dense_matrix(scratch + plan->sums_at, WEFT_INT32, job.columns) : out;
    job.b = packed_matrix(&plan->by, state->packed, job.depth);
    if (state->packed == NULL) {
        job.b.data = scratch + plan->packed_at;
        if (position == 0 || given->of[ROLE_B]->rank > 2) {
            pack_late(plan, job.b.data, position);
        }
    }
    TRY(multiply_parallel(call, &plan->by, &job, NULL));
    if (requantizes) {
        requantize_rows(plan, &job, out, position);
    }
    return WEFT_OK;
}

static weft_status multiply_all(const weft_call *call, const matmul_plan *plan)
{
    const size_t size = rows_at_once(&plan->given) * plan->layout.columns;
    for (size_t position = 0; position * size < call->outputs[0]->count; position++) {
        TRY(multiply_at(call, plan, position));
    }
    return WEFT_OK;
}

static weft_status run_matmul(weft_call *call)
{
    matmul_plan plan;
    TRY(plan_matmul(&plan, call));
    if (!((const matmul_state *)call->state)->quantizes_a) {
        return multiply_all(call, &plan);
    }
    weft_tensor codes = *plan.given.of[ROLE_A];
    codes.type = WEFT_UINT8;
    codes.data = (char *)call->scratch + plan.codes_at;
    simd_coding coding = quantize_dynamically(call, codes.data, plan.given.of[ROLE_A]);
    uint8_t zero_point = (uint8_t)coding.zero_point;
    plan.given.of[ROLE_A] = &codes;
    plan.given.of[ROLE_A_SCALE] =
        &(weft_tensor){.type = WEFT_FLOAT32, .data = &coding.scale, .count = 1};
    plan.given.of[ROLE_A_ZERO] =
        &(weft_tensor){.type = WEFT_UINT8, .data = &zero_point, .count = 1};
    return multiply_all(call, &plan);
}

/* ---- Loading ---- */

static weft_status prepare_matmul(weft_setup *setup)
{
    TRY(prepare_integer_product(setup, sizeof(matmul_state)));
    matmul_state *state = setup->state;
    const weft_type result = host->output_type(setup->node, 0);
    state->quantizes_a = host->input_type(setup->node, 0) == WEFT_FLOAT32;
    operands given;
    if (!find_constant_codes(setup, result == WEFT_FLOAT32, &given) ||
        given.of[ROLE_B]->rank != 2) {
        return WEFT_OK;
    }
    TRY(check_lines(&given, ROLE_B_SCALE));
    TRY(check_lines(&given, ROLE_B_ZERO));
    const code_layout layout = layout_of(given.of[ROLE_B], false, result);
    return share_codes(setup, &layout);
}

/* False unless B's parameters are single, one for each column, or one for each block of one. */
static bool find_fused_layout(const weft_node *node, const operands *given, code_layout *layout)
{
    const bool transposed = host->attribute_int(node, "transposed", 0) != 0;
    const int64_t block_size = host->attribute_int(node, "block_size", 0);
    *layout = layout_of(given->of[ROLE_B], transposed, WEFT_FLOAT32);
    weft_tensor wanted = {.rank = 1, .dims = {(int64_t)layout->columns}};
    if (block_size > 0) {
        layout->block_depth = at_most((size_t)block_size, layout->depth);
        copy_shape(&wanted, given->of[ROLE_B]);
        wanted.dims[transposed] = (int64_t)parts_of(layout->depth, layout->block_depth);
    }
    bool fits = block_size >= 0;
    for (input_role role = ROLE_B_SCALE; role <= ROLE_B_ZERO; role++) {
        const weft_tensor *found = given->of[role];
        fits &= found == NULL || found->count == 1 || same_shape(found, &wanted);
    }
    return fits;
}

static const char *supports_fused(const weft_setup *setup)
{
    const weft_node *node = setup->node;
    const weft_type a = host->input_type(node, ROLE_A);
    operands given;
    code_layout layout;
    if (!find_constant_codes(setup, true, &given) || given.of[ROLE_B]->rank != 2 ||
        !(is_byte_code(given.of[ROLE_B]->type) || is_narrow_integer(given.of[ROLE_B]->type))) {
        return "the weights are not a constant matrix of integers with 8 bits or fewer";
    }
    if (given.of[ROLE_B_SCALE] == NULL || !find_fused_layout(node, &given, &layout)) {
        return "the weights' scales are not for whole columns or for blocks of them";
    }
    const bool has_scale = host->input_type(node, ROLE_A_SCALE) != WEFT_UNDEFINED;
    const bool has_zero_point = host->input_type(node, ROLE_A_ZERO) != WEFT_UNDEFINED;
    if (has_scale ? !is_byte_code(a) : a != WEFT_FLOAT32 || has_zero_point) {
        return "the input is neither float32 nor 8-bit integers with a scale";
    }
    return check_operand_types(setup);
}

static weft_status prepare_fused(weft_setup *setup)
{
    TRY(prepare_integer_product(setup, sizeof(matmul_state)));
    matmul_state *state = setup->state;
    operands given;
    code_layout layout;
    find_constant_codes(setup, true, &given);
    find_fused_layout(setup->node, &given, &layout);
    state->is_fused = true;
    state->transposed = layout.transposed;
    return share_codes(setup, &layout);
}

#define RUNS .reshape = reshape_matmul, .run = run_matmul
#define INTEGERS .supports = supports_integer_operands, .prepare = prepare_matmul, RUNS

static const weft_kernel kernels[] = {
    {.op = "MatMulInteger",
     .first_opset = 10,
     .required_inputs = 2,
     ROLES(ROLE_A, ROLE_B, ROLE_A_ZERO, ROLE_B_ZERO),
     INTEGERS},
    {.op = "QLinearMatMul",
     .first_opset = 10,
     .required_inputs = 8,
     ROLES(QLINEAR_ROLES),
     INTEGERS},
    {.domain = MICROSOFT_DOMAIN,
     .op = "MatMulIntegerToFloat",
     .required_inputs = 4,
     ROLES(ROLE_A, ROLE_B, ROLE_A_SCALE, ROLE_B_SCALE, ROLE_A_ZERO, ROLE_B_ZERO, ROLE_BIAS),
     INTEGERS},
    {.domain = MICROSOFT_DOMAIN,
     .op = "DynamicQuantizeMatMul",
     .required_inputs = 3,
     ROLES(ROLE_A, ROLE_B, ROLE_B_SCALE, ROLE_B_ZERO, ROLE_BIAS),
     .supports = supports_float_operand,
     .prepare = prepare_matmul,
     RUNS},
    {.domain = "weft",
     .op = "QuantizedMatMul",
     .last_opset = 1,
     .required_inputs = 2,
     ROLES(ROLE_A, ROLE_B, ROLE_BIAS, ROLE_A_SCALE, ROLE_A_ZERO, ROLE_B_SCALE, ROLE_B_ZERO),
     .supports = supports_fused,
     .prepare = prepare_fused,
     RUNS},
};

weft_status register_quantized_matmul(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
