/* GridSample: an image's values at the points of a grid, whose coordinates go from -1 to 1. */
#include <string.h>

#include "providers/common/resize.h"
#include "providers/cpu-blas/spatial/point.h"
#include "providers/cpu-blas/spatial/spatial.h"

enum {
    TILE_POINTS = 16, /* that fill a cache line of each channel of the output */
    POINT_COST = 128  /* for a channel, in multiplications */
};

typedef enum grid_padding {
    GRID_ZEROS,
    GRID_BORDER,
    GRID_REFLECTION
} grid_padding;

typedef struct grid_state {
    resize_mode mode;
    grid_padding padding;
    bool aligns_corners;
} grid_state;

static weft_status prepare_grid_sample(weft_setup *setup)
{
    static const resize_mode modes[] = {RESIZE_LINEAR, RESIZE_NEAREST, RESIZE_CUBIC, RESIZE_LINEAR,
                                        RESIZE_CUBIC};
    size_t mode = 0;
    size_t padding = 0;
    TRY(read_choice(setup->node, "mode", "linear|nearest|cubic|bilinear|bicubic", &mode));
    TRY(read_choice(setup->node, "padding_mode", "zeros|border|reflection", &padding));
    const grid_state state = {modes[mode], (grid_padding)padding,
                              host->attribute_int(setup->node, "align_corners", 0) != 0};
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_grid_sample(weft_call *call)
{
    const weft_tensor *image = call->inputs[0];
    const weft_tensor *grid = call->inputs[1];
    if (image->rank < 3 || image->rank > 2 + POINT_AXES || grid->rank != image->rank ||
        grid->dims[0] != image->dims[0] || grid->dims[grid->rank - 1] != image->rank - 2) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s and the grid %s, but they need the same batch, 1 to %d "
                          "spatial axes and a coordinate for each",
                          shown(image).text, shown(grid).text, POINT_AXES);
    }
    call->outputs[0]->rank = 0;
    append_axes(call->outputs[0], image, 0, 2);
    append_axes(call->outputs[0], grid, 1, grid->rank - 1);
    return WEFT_OK;
}

static double pad_index(const grid_state *state, double index, double size)
{
    if (state->padding == GRID_REFLECTION && (index < 0 || index >= size)) {
        const double edge = state->aligns_corners ? 0 : -0.5;
        const double period = 2 * (size - 1 - 2 * edge);
        const double phase = period > 0 ? fmod(fabs(index - edge), period) : 0;
        return edge + fmin(phase, period - phase);
    }
    return state->padding == GRID_BORDER ? fmin(fmax(index, 0), size - 1) : index;
}

static axis_taps grid_taps(const grid_state *state, double coordinate, double size)
{
    const double place = state->aligns_corners ? (coordinate + 1) / 2 * (size - 1)
                                               : ((coordinate + 1) * size - 1) / 2;
    axis_taps taps = linear_taps(place);
    if (state->mode == RESIZE_NEAREST) {
        /* Ties go to the even index, after padding and in the precision of usual grids. */
        const double index = pad_index(state, (float)place, size);
        taps = (axis_taps){1, {rint(index)}, {1}};
    } else if (state->mode == RESIZE_CUBIC) {
        for (taps.count = 0; taps.count < AXIS_TAPS; taps.count++) {
            taps.indices[taps.count] = floor(place) - 1 + (double)taps.count;
            taps.weights[taps.count] = cubic_weight(taps.indices[taps.count] - place, -0.75);
        }
    } else if (state->padding == GRID_BORDER) {
        taps = linear_taps(pad_index(state, place, size));
    }
    for (size_t i = 0; i < taps.count; i++) {
        taps.indices[i] = pad_index(state, taps.indices[i], size);
    }
    return taps;
}

static void sample_tile(void *user, size_t task, size_t worker)
{
    (void)worker;
    const weft_call *call = user;
    const weft_tensor *image = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    const size_t axes = (size_t)image->rank - 2;
    const size_t positions = (size_t)out->strides[1];
    const size_t tiles = parts_of(positions, TILE_POINTS);
    const size_t batch = task / tiles;
    const size_t first = task % tiles * TILE_POINTS;
    const size_t count = at_most(positions - first, TILE_POINTS);

    plane_point points[TILE_POINTS];
    for (size_t i = 0; i < count; i++) {
        point_start(&points[i]);
        for (size_t axis = 0; axis < axes; axis++) {
            const size_t at = (batch * positions + first + i + 1) * axes - 1 - axis;
            const int64_t size = image->dims[2 + axis];
            point_add_axis(&points[i],
                           grid_taps(call->state, real_at(call->inputs[1], at), (double)size),
                           size);
        }
    }
    const size_t channels = (size_t)out->dims[1];
    for (size_t plane = batch * channels; plane < (batch + 1) * channels; plane++) {
        for (size_t i = 0; i < count; i++) {
            set_real(out, plane * positions + first + i,
                     point_value(&points[i], image, plane * (size_t)image->strides[1]));
        }
    }
}

static weft_status run_grid_sample(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const size_t tasks = (size_t)out->dims[0] * parts_of((size_t)out->strides[1], TILE_POINTS);
    run_tasks(call, threads_for_cost(call, (double)out->count * POINT_COST), tasks, sample_tile,
              call);
    return WEFT_OK;
}

weft_status register_grid_sample(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "GridSample",
        ARITY(2, 2, 1),
        WIDE_SIGNATURE("Ff>F"),
        .prepare = prepare_grid_sample,
        .reshape = reshape_grid_sample,
        .run = run_grid_sample,
    };
    return add_kernels(registry, &kernel, 1);
}
