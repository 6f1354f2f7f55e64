/* ConvInteger and QLinearConv: products of patches with packed filters, a tile at a time. */
#include <string.h>

#include "providers/cpu-blas/linear/window.h"
#include "providers/cpu-blas/quantized/operands.h"
#include "providers/cpu-blas/quantized/operators.h"

enum {
    TILE_GRAIN = 48,    /* positions; whole strips of rows on every tier */
    TILE_BYTES = 131072 /* of patches and sums, to stay in the second-level cache */
};

typedef struct conv_state {
    product_state product;
    conv_attributes attributes;
} conv_state;

typedef struct conv_plan {
    const weft_call *call;
    operands given;
    sliding_window window;
    code_layout layout; /* a matrix for each group */
    multiplier by;
    const void *packed;
    size_t tile_positions;
    size_t tiles; /* in an image */

    /* Each worker's scratch holds the multiplier's, and then these. */
    size_t patches_at;
    size_t sums_at;
    size_t planes_at;
    size_t worker_size;

    size_t packed_at; /* after the workers', if the filters are not constant */
    size_t scratch_size;
} conv_plan;

static code_layout layout_of(const weft_tensor *weights, int64_t groups)
{
    return (code_layout){
        .count = (size_t)groups,
        .depth = count_between(weights, 1, weights->rank),
        .columns = (size_t)(weights->dims[0] / groups),
        .transposed = true,
    };
}

static weft_status prepare_conv(weft_setup *setup)
{
    TRY(prepare_integer_product(setup, sizeof(conv_state)));
    conv_state *state = setup->state;
    TRY(read_convolution(setup->node, &state->attributes));
    operands given;
    if (!find_constant_codes(setup, false, &given)) {
        return WEFT_OK;
    }
    const weft_tensor *weights = given.of[ROLE_B];
    if (weights->rank < 3 || weights->dims[0] % state->attributes.groups != 0) {
        return WEFT_OK;
    }
    TRY(check_parameter(&given, ROLE_B_ZERO, weights->dims[0]));
    const code_layout layout = layout_of(weights, state->attributes.groups);
    return share_codes(setup, &layout);
}

static weft_status plan_scratch(conv_plan *plan)
{
    const size_t depth = plan->layout.depth;
    const size_t filters = plan->layout.columns;
    const size_t tile = round_up(TILE_BYTES / 4 / (depth / 4 + 2 * filters) + 1, TILE_GRAIN);
    const size_t positions = plan->tile_positions = at_most(plan->window.positions, tile);
    plan->tiles = parts_of(plan->window.positions, tile);
    plan->worker_size = plan->by.scratch_size;
    TRY(reserve_scratch(&plan->worker_size, depth, positions, &plan->patches_at));
    TRY(reserve_scratch(&plan->worker_size, filters, positions * sizeof(int32_t), &plan->sums_at));
    TRY(reserve_scratch(&plan->worker_size, filters, positions * sizeof(int32_t),
                        &plan->planes_at));

    size_t at = 0;
    size_t bytes = 0;
    TRY(plan->packed == NULL ? packed_bytes(&plan->by, &plan->layout, &bytes) : WEFT_OK);
    TRY(reserve_scratch(&plan->scratch_size, plan->call->threads, plan->worker_size, &at));
    return reserve_scratch(&plan->scratch_size, bytes, 1, &plan->packed_at);
}

static weft_status plan_conv(conv_plan *plan, const weft_call *call)
{
    const conv_state *state = call->state;
    *plan = (conv_plan){call, operands_of(call), .packed = state->product.packed};
    const weft_call plain = plain_call(call, &plan->given);
    const weft_tensor *weights = plan->given.of[ROLE_B];
    TRY(place_convolution(&plain, &state->attributes, &plan->window));
    for (input_role role = ROLE_A_SCALE; role < ROLE_COUNT; role++) {
        const bool is_for_filters = role == ROLE_B_SCALE || role == ROLE_B_ZERO;
        TRY(check_parameter(&plan->given, role, is_for_filters ? weights->dims[0] : 1));
    }
    plan->layout = layout_of(weights, state->attributes.groups);
    plan->by = plan->packed != NULL ? state->product.multiplier
                                    : late_multiplier(simd_of(call), plan->layout.depth);
    return plan->layout.columns > 0 ? plan_scratch(plan) : WEFT_OK;
}

static weft_status reshape_conv(weft_call *call)
{
    conv_plan plan;
    TRY(plan_conv(&plan, call));
    weft_call plain = plain_call(call, &plan.given);
    shape_convolution(&plain, &plan.window);
    call->scratch_size = plan.scratch_size;
    return WEFT_OK;
}

/* Gives a matrix in the scratch, with a row for each position and a column for each filter. */
static matrix sum_patches(const conv_plan *plan, const patch_range *range, size_t group,
                          char *scratch)
{
    const weft_tensor *input = plan->given.of[ROLE_A];
    const weft_tensor *zero_point = plan->given.of[ROLE_A_ZERO];
    const weft_tensor *bias = plan->given.of[ROLE_BIAS];
    const size_t depth = plan->layout.depth;
    const size_t filters = plan->layout.columns;
    const product job = {
        .rows = range->positions,
        .columns = filters,
        .depth = depth,
        .a = dense_matrix(scratch + plan->patches_at, input->type, depth),
        .b = matrix_from(packed_matrix(&plan->by, plan->packed, depth), 0,
                         group * packed_columns(&plan->by, filters)),
        .b_is_packed = true,
        .start = matrix_from(dense_matrix(bias == NULL ? NULL : bias->data, WEFT_INT32, 0), 0,
                             group * filters),
        .out = dense_matrix(scratch + plan->sums_at, WEFT_INT32, filters),
        .a_zero_points = {zero_point == NULL ? NULL : zero_point->data, input->type, 0, 0},
    };

    /* The padding is the code of zero, so gather_patches() must not clear it. */
    sliding_window window = plan->window;
    if (window.padded) {
        memset(job.a.data, zero_point == NULL ? 0 : *(const uint8_t *)zero_point->data,
               job.rows * depth);
        window.padded = false;
    }
    gather_patches(plan->by.simd, transposed(job.a), &window, input, range);
    multiply(&plan->by, &job, scratch);
    return job.out;
}

/* The sums are moved as floats, for which there are vector kernels. */
static void transpose_sums(const conv_plan *plan, matrix planes, matrix sums, size_t positions)
{
    planes.type = WEFT_FLOAT32;
    sums.type = WEFT_FLOAT32;
    copy_matrix(plan->by.simd, planes, transposed(sums), plan->layout.columns, positions);
}

static void requantize_planes(const conv_plan *plan, matrix out, matrix planes, size_t group,
                              size_t positions)
{
    const weft_tensor *scales = plan->given.of[ROLE_B_SCALE];
    const float input_scale = *(const float *)plan->given.of[ROLE_A_SCALE]->data;
    for (size_t i = 0; i < plan->layout.columns; i++) {
        const size_t filter = scales->count > 1 ? group * plan->layout.columns + i : 0;
        requantize(plan->by.simd, &plan->given, matrix_at(out, i, 0), matrix_at(planes, i, 0),
                   positions, input_scale, (const float *)scales->data + filter, 0);
    }
}

static void convolve_tile(void *user, size_t index, size_t worker)
{
    const conv_plan *plan = user;
    if (host->cancelled(plan->call)) {
        return;
    }
    const weft_tensor *result = plan->call->outputs[0];
    const size_t image_size = plan->window.positions;
    const size_t channels = (size_t)plan->given.of[ROLE_B]->dims[1];
    const size_t position = index % plan->tiles * plan->tile_positions;
    const size_t group = index / plan->tiles % plan->layout.count;
    const size_t image = index / plan->tiles / plan->layout.count;
    const patch_range range = {group * channels, channels, image * image_size + position,
                               at_most(image_size - position, plan->tile_positions)};
    char *scratch = (char *)plan->call->scratch + worker * plan->worker_size;
    const matrix sums = sum_patches(plan, &range, group, scratch);
    const matrix out = matrix_from(dense_matrix(result->data, result->type, image_size),
                                   index / plan->tiles * plan->layout.columns, position);
    if (result->type == WEFT_INT32) {
        transpose_sums(plan, out, sums, range.positions);
        return;
    }
    const matrix planes = dense_matrix(scratch + plan->planes_at, WEFT_INT32, range.positions);
    transpose_sums(plan, planes, sums, range.positions);
    requantize_planes(plan, out, planes, group, range.positions);
}

static weft_status run_conv(weft_call *call)
{
    conv_plan plan;
    TRY(plan_conv(&plan, call));
    if (plan.packed == NULL) {
        void *packed = (char *)call->scratch + plan.packed_at;
        pack_codes(&plan.by, packed, view_codes(&plan.given, &plan.layout), &plan.layout);
        plan.packed = packed;
    }
    const size_t products = (size_t)call->outputs[0]->dims[0] * plan.layout.count;
    const double cost =
        product_cost(plan.window.positions * products,
                     packed_columns(&plan.by, plan.layout.columns), plan.layout.depth);
    run_tasks(call, threads_for_cost(call, cost), products * plan.tiles, convolve_tile, &plan);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

#define CONV                                                                                       \
    .first_opset = 10, .supports = supports_integer_operands, .prepare = prepare_conv,             \
    .reshape = reshape_conv, .run = run_conv

static const weft_kernel kernels[] = {
    {.op = "ConvInteger",
     .required_inputs = 2,
     ROLES(ROLE_A, ROLE_B, ROLE_A_ZERO, ROLE_B_ZERO),
     CONV},
    {.op = "QLinearConv", .required_inputs = 8, ROLES(QLINEAR_ROLES, ROLE_BIAS), CONV},
};

weft_status register_quantized_conv(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
