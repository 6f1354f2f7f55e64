/*
 * Conv of any rank, as products of the filters with patches of the input. A pointwise one reads the
 * input where it lies. Small filters that share little, as depthwise ones, are applied directly.
 */
#include "providers/cuda/linear/conv_kernels.h"
#include "providers/cuda/linear/linear.h"

enum {
    PATCH_BYTES =
        32 << 20, /* at a time: enough to fill a device, and about its second-level cache */
    LEAST_POSITIONS = 128, /* of a tile, however deep the filters */
    FEW_FILTERS = 4,       /* in a group */
    SHALLOW_DEPTH = 16,    /* taps times channels that one thread sums sooner than a product does */
    MOST_DIRECT_DEPTH = 1024
};

typedef struct conv_state {
    conv_attributes attributes;
    fused_function activation;
} conv_state;

typedef enum conv_route {
    ROUTE_DIRECT,
    ROUTE_POINTWISE,
    ROUTE_PATCHES
} conv_route;

typedef struct conv_plan {
    sliding_window window;
    conv_route route;
    size_t groups;
    size_t filters; /* in a group */
    size_t depth;
    size_t tile_images;
    size_t tile_positions;
    product_finish finish;
    product_sums sums;
    void *patches;
    scratch_cutter cutter;
} conv_plan;

static weft_status prepare_conv(weft_setup *setup)
{
    conv_state state = {.activation = read_fused_function(setup->node)};
    TRY(read_convolution(setup->node, &state.attributes));
    return keep_state(setup, &state, sizeof(state));
}

/* An image as channels by positions, if the window has one tap and stops at every element. */
static bool find_pointwise(const weft_tensor *input, const sliding_window *window, matrix *image)
{
    bool fits = window->taps == 1 && !window->padded;
    const int64_t step = window->axes[window->rank - 1].input_stride;
    int64_t span = 1;
    for (int32_t i = window->rank - 1; fits && i >= 0; i--) {
        const window_axis *axis = &window->axes[i];
        fits = axis->output_size == axis->input_size &&
               (axis->input_size == 1 || axis->input_stride == span * step);
        span *= axis->input_size;
    }
    *image = (matrix){input->data, input->strides[1], step};
    return fits;
}

static conv_route choose_route(const conv_plan *plan, const weft_tensor *input)
{
    const bool is_depthwise = plan->groups > 1 && plan->filters <= FEW_FILTERS;
    if (plan->depth <= (is_depthwise ? MOST_DIRECT_DEPTH : SHALLOW_DEPTH)) {
        return ROUTE_DIRECT;
    }
    matrix image;
    const bool is_pointwise = input->count > 0 && find_pointwise(input, &plan->window, &image) &&
                              is_legible(image, plan->depth, plan->window.positions);
    return is_pointwise ? ROUTE_POINTWISE : ROUTE_PATCHES;
}

/* A tile is some whole images, or some positions of one. */
static void plan_tiles(conv_plan *plan, const weft_tensor *input)
{
    plan->tile_images = (size_t)input->dims[0];
    plan->tile_positions = plan->window.positions;
    if (plan->route == ROUTE_PATCHES) {
        const size_t position_bytes = plan->groups * plan->depth * element_size(input->type);
        const size_t fitting = PATCH_BYTES / position_bytes;
        const size_t positions = fitting > LEAST_POSITIONS ? fitting : LEAST_POSITIONS;
        plan->tile_positions = at_most(plan->window.positions, positions);
        plan->tile_images = at_most(plan->tile_images, positions / plan->tile_positions);
        plan->patches =
            cut_scratch(&plan->cutter, plan->tile_images * plan->tile_positions, position_bytes);
    }
}

/* The window is in place, and the output has its shape and is not empty. */
static void plan_conv(conv_plan *plan, const weft_call *call)
{
    const conv_state *state = call->state;
    const weft_tensor *input = call->inputs[0];
    const weft_tensor *weights = call->inputs[1];
    const weft_tensor *bias = call->inputs[2];
    plan->groups = (size_t)state->attributes.groups;
    plan->filters = (size_t)weights->dims[0] / plan->groups;
    plan->depth = count_between(weights, 1, weights->rank);
    plan->route = choose_route(plan, input);
    if (plan->route == ROUTE_DIRECT) {
        return;
    }
    plan->finish = (product_finish){
        .type = input->type,
        .activation = state->activation,
        .alpha = 1.0F,
        .beta = bias != NULL ? 1.0F : 0.0F,
        .rows = (size_t)weights->dims[0],
        .columns = plan->window.positions,
        .addend = bias != NULL ? bias->data : NULL,
        .row_step = 1,
    };
    plan_tiles(plan, input);
    plan->sums = place_sums(&plan->cutter, &plan->finish, call->outputs[0]);
}

static weft_status reshape_conv(weft_call *call)
{
    const conv_state *state = call->state;
    conv_plan plan = {0};
    TRY(place_convolution(call, &state->attributes, &plan.window));
    shape_convolution(call, &plan.window);
    const size_t count = count_elements(call->outputs[0]);
    if (count > 0 && count < SIZE_MAX) { /* the core reports one that is too large */
        plan_conv(&plan, call);
    }
    call->scratch_size = plan.cutter.used;
    return WEFT_OK;
}

static weft_status convolve_tile(const weft_call *call, const conv_plan *plan, patch_range range)
{
    const weft_tensor *input = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    const size_t positions = plan->window.positions;

    const size_t first = range.first_image * (size_t)out->strides[0] + range.first_position;
    void *sums = element_at(plan->sums.data, (ptrdiff_t)first, plan->sums.type);
    product job = {
        .type = input->type,
        .out_type = plan->sums.type,
        .rows = plan->filters,
        .columns = range.positions,
        .depth = plan->depth,
        .a = dense_matrix(call->inputs[1]->data, plan->depth),
        .out = dense_matrix(sums, positions),
    };
    int64_t image_step = input->strides[0];
    if (plan->route == ROUTE_POINTWISE) {
        find_pointwise(input, &plan->window, &job.b);
    } else {
        job.b = dense_matrix(plan->patches, range.positions);
        image_step = (int64_t)(plan->groups * plan->depth * range.positions);
        TRY(gather_patches(call->stream, job.b.data, &plan->window, input, range));
    }
    add_batch_axis(&job, (batch_axis){(int64_t)range.images, 0, image_step, out->strides[0]});
    add_batch_axis(&job, (batch_axis){(int64_t)plan->groups, (int64_t)(plan->filters * plan->depth),
                                      (int64_t)plan->depth * job.b.row_stride,
                                      (int64_t)(plan->filters * positions)});
    TRY(multiply(call, job));
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

static weft_status run_conv(weft_call *call)
{
    const conv_state *state = call->state;
    conv_plan plan = {.cutter.memory = call->scratch};
    TRY(place_convolution(call, &state->attributes, &plan.window));
    plan_conv(&plan, call);
    if (plan.route == ROUTE_DIRECT) {
        return convolve_directly(call, &plan.window, plan.groups, state->activation);
    }
    const size_t images = (size_t)call->inputs[0]->dims[0];
    const size_t positions = plan.window.positions;
    for (size_t image = 0; image < images; image += plan.tile_images) {
        for (size_t position = 0; position < positions; position += plan.tile_positions) {
            const patch_range range = {image, at_most(images - image, plan.tile_images), position,
                                       at_most(positions - position, plan.tile_positions)};
            TRY(convolve_tile(call, &plan, range));
        }
    }
    return finish_product(call->stream, &plan.finish, call->outputs[0], plan.sums.data);
}

#define CONV                                                                                       \
    .op = "Conv", .required_inputs = 2, .max_inputs = 3, .max_outputs = 1,                         \
    .strided_inputs = WEFT_INPUT(0), .supports = supports_product, .prepare = prepare_conv,        \
    .reshape = reshape_conv, .run = run_conv

weft_status register_conv(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {CONV},
        {CONV, .domain = "weft", .last_opset = 1},
    };
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
