/* DeformConv: a convolution whose taps are each moved by an offset, and may be weighted. */
#include "providers/common/convolution.h"
#include "providers/cpu-blas/spatial/point.h"
#include "providers/cpu-blas/spatial/spatial.h"

enum {
    TILE_POSITIONS = 96
};

enum {
    IN_IMAGE,
    IN_WEIGHTS,
    IN_OFFSETS,
    IN_BIAS,
    IN_MASK
};

typedef struct deform_state {
    product_state product;
    conv_attributes attributes;
    int64_t offset_groups;
} deform_state;

typedef struct deform_plan {
    const weft_call *call;
    sliding_window window;
    size_t tiles; /* in one image */
} deform_plan;

static weft_status prepare_deform_conv(weft_setup *setup)
{
    TRY(prepare_product(setup, sizeof(deform_state)));
    deform_state *state = setup->state;
    TRY(read_count(setup->node, "offset_group", 1, &state->offset_groups));
    return read_convolution(setup->node, &state->attributes);
}

static weft_status check_field(const weft_call *call, const sliding_window *window, size_t input,
                               size_t each)
{
    const deform_state *state = call->state;
    const weft_tensor *field = call->inputs[input];
    weft_tensor wanted;
    shape_windowed(&wanted, call->inputs[IN_IMAGE],
                   (int64_t)((size_t)state->offset_groups * window->taps * each), window);
    bool fits = field == NULL || field->rank == wanted.rank;
    for (int32_t axis = 0; fits && field != NULL && axis < wanted.rank; axis++) {
        fits = field->dims[axis] == wanted.dims[axis];
    }
    return fits ? WEFT_OK
                : host->fail(WEFT_ERROR_ARGUMENT, "the %s is %s, but must be %s",
                             input == IN_MASK ? "mask" : "offset", shown(field).text,
                             shown(&wanted).text);
}

static weft_status place_deformed(const weft_call *call, sliding_window *window)
{
    const deform_state *state = call->state;
    const weft_tensor *image = call->inputs[IN_IMAGE];
    weft_call plain = *call;
    plain.inputs = (const weft_tensor *[]){image, call->inputs[IN_WEIGHTS], call->inputs[IN_BIAS]};
    TRY(place_convolution(&plain, &state->attributes, window));
    if (window->rank > POINT_AXES || image->dims[1] % state->offset_groups != 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s, but needs at most %d spatial axes, and channels for "
                          "offset_group = %" PRId64,
                          shown(image).text, POINT_AXES, state->offset_groups);
    }
    TRY(check_field(call, window, IN_OFFSETS, (size_t)window->rank));
    return check_field(call, window, IN_MASK, 1);
}

static weft_status reshape_deform_conv(weft_call *call)
{
    const deform_state *state = call->state;
    const weft_tensor *weights = call->inputs[IN_WEIGHTS];
    sliding_window window;
    TRY(place_deformed(call, &window));
    shape_convolution(call, &window);
    TRY(add_scratch(call, call->threads, state->product.multiplier.scratch_size));
    return add_scratch(call, count_between(weights, 1, weights->rank),
                       (size_t)state->attributes.groups * call->threads * TILE_POSITIONS *
                           element_size(weights->type));
}

/* `field` counts the taps of all offset groups of all images. */
static void find_point(const deform_plan *plan, size_t field, size_t position, plane_point *point)
{
    const sliding_window *window = &plan->window;
    const weft_tensor *mask = plan->call->inputs[IN_MASK];
    int64_t corner[MOST_SPATIAL_AXES];
    find_corner(window, position, corner);
    point_start(point);
    point->weights[0] = mask != NULL ? real_at(mask, field * window->positions + position) : 1;
    size_t inner_taps = window->taps;
    for (int32_t i = 0; i < window->rank; i++) {
        const window_axis *axis = &window->axes[i];
        inner_taps /= (size_t)axis->taps;
        const int64_t tap = (int64_t)(field / inner_taps) % axis->taps;
        const size_t at = (field * (size_t)window->rank + (size_t)i) * window->positions + position;
        const double place = (double)(corner[i] + tap * axis->dilation) +
                             real_at(plan->call->inputs[IN_OFFSETS], at);
        point_add_axis(point, linear_taps(place), axis->input_size);
    }
}

/* `patches` has a row for each tap of each channel. */
static void gather_points(const deform_plan *plan, size_t batch, size_t first, size_t count,
                          const weft_tensor *patches)
{
    const deform_state *state = plan->call->state;
    const weft_tensor *image = plan->call->inputs[IN_IMAGE];
    const size_t taps = plan->window.taps;
    const size_t fields = (size_t)state->offset_groups * taps;
    const size_t channels = (size_t)(image->dims[1] / state->offset_groups);
    plane_point point;
    for (size_t field = 0; field < fields; field++) {
        for (size_t i = 0; i < count; i++) {
            find_point(plan, batch * fields + field, first + i, &point);
            for (size_t channel = field / taps * channels, left = channels; left > 0; left--) {
                const size_t plane = batch * (size_t)image->dims[1] + channel;
                set_real(patches, (channel++ * taps + field % taps) * count + i,
                         point_value(&point, image, plane * (size_t)image->strides[1]));
            }
        }
    }
}

static void convolve_points(void *user, size_t task, size_t worker)
{
    const deform_plan *plan = user;
    const weft_call *call = plan->call;
    const deform_state *state = call->state;
    const multiplier *by = &state->product.multiplier;
    const weft_tensor *weights = call->inputs[IN_WEIGHTS];
    const weft_tensor *bias = call->inputs[IN_BIAS];
    const size_t groups = (size_t)state->attributes.groups;
    const size_t batch = task / plan->tiles;
    const size_t first = task % plan->tiles * TILE_POSITIONS;
    product job = {
        .rows = (size_t)weights->dims[0] / groups,
        .columns = at_most(plan->window.positions - first, TILE_POSITIONS),
        .depth = count_between(weights, 1, weights->rank),
    };
    char *scratch = call->scratch;
    const weft_tensor patches = {
        .type = by->type,
        .data = element_at(scratch + call->threads * by->scratch_size,
                           (ptrdiff_t)(worker * groups * job.depth * TILE_POSITIONS), by->type),
    };
    gather_points(plan, batch, first, job.columns, &patches);
    const matrix planes = dense_matrix(call->outputs[0]->data, by->type, plan->window.positions);
    const matrix biases = {bias != NULL ? bias->data : NULL, by->type, 1, 0};
    for (size_t group = 0; group < groups; group++) {
        job.a = matrix_from(dense_matrix(weights->data, by->type, job.depth), group * job.rows, 0);
        job.b =
            matrix_from(dense_matrix(patches.data, by->type, job.columns), group * job.depth, 0);
        job.out = matrix_from(planes, (batch * groups + group) * job.rows, first);
        job.start = matrix_from(biases, group * job.rows, 0);
        start_product(by, &job);
        job.start = job.out;
        multiply(by, &job, scratch + worker * by->scratch_size);
    }
}

static weft_status run_deform_conv(weft_call *call)
{
    deform_plan plan = {.call = call};
    TRY(place_deformed(call, &plan.window));
    plan.tiles = parts_of(plan.window.positions, TILE_POSITIONS);
    run_tasks(call, call->threads, (size_t)call->outputs[0]->dims[0] * plan.tiles, convolve_points,
              &plan);
    return WEFT_OK;
}

weft_status register_deform_conv(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "DeformConv",
        ARITY(3, 5, 1),
        WIDE_SIGNATURE("F>F"),
        .prepare = prepare_deform_conv,
        .reshape = reshape_deform_conv,
        .run = run_deform_conv,
    };
    return add_kernels(registry, &kernel, 1);
}
