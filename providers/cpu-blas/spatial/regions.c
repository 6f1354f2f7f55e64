/* RoiAlign and MaxRoiPool: each region of an image is cut into bins, and each bin is pooled. */
#include "providers/cpu-blas/spatial/point.h"
#include "providers/cpu-blas/spatial/spatial.h"

/* On each axis of a bin. Only a region far larger than its image would have more. */
#define MOST_SAMPLES 1024.0

enum {
    ROWS,
    COLUMNS
};

typedef struct region_state {
    bool aligns; /* or else it is MaxRoiPool, whose regions each begin with their image */
    bool takes_largest;
    int64_t bins[2];
    int64_t samples;
    float scale;
    float shift; /* 0.5 if corners are those of pixels, and 0 if they are their centres */
} region_state;

static weft_status prepare_roi_align(weft_setup *setup)
{
    const weft_node *node = setup->node;
    size_t mode = 0;
    size_t mapping = 0;
    TRY(read_choice(node, "mode", "avg|max", &mode));
    TRY(read_choice(node, "coordinate_transformation_mode", "half_pixel|output_half_pixel",
                    &mapping));
    region_state state = {
        .aligns = true,
        .takes_largest = mode == 1,
        .samples = host->attribute_int(node, "sampling_ratio", 0),
        .scale = host->attribute_float(node, "spatial_scale", 1),
        .shift = host->node_opset(node) >= 16 && mapping == 0 ? 0.5F : 0,
    };
    TRY(read_count(node, "output_height", 1, &state.bins[ROWS]));
    TRY(read_count(node, "output_width", 1, &state.bins[COLUMNS]));
    return keep_state(setup, &state, sizeof state);
}

static weft_status prepare_roi_pool(weft_setup *setup)
{
    size_t count = 0;
    const int64_t *bins = host->attribute_ints(setup->node, "pooled_shape", &count);
    if (count != 2 || bins[ROWS] < 1 || bins[COLUMNS] < 1) {
        return host->fail(WEFT_ERROR_MODEL, "it needs a pooled_shape of two sizes above 0");
    }
    const region_state state = {.bins = {bins[ROWS], bins[COLUMNS]},
                                .scale = host->attribute_float(setup->node, "spatial_scale", 1)};
    return keep_state(setup, &state, sizeof state);
}

static weft_status reshape_regions(weft_call *call)
{
    const region_state *state = call->state;
    const weft_tensor *image = call->inputs[0];
    const weft_tensor *regions = call->inputs[1];
    const int width = state->aligns ? 4 : 5;
    if (image->rank != 4 || regions->rank != 2 || regions->dims[1] != width) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s and the regions are %s, but they must be of rank 4 and "
                          "[count,%d]",
                          shown(image).text, shown(regions).text, width);
    }
    if (state->aligns && call->inputs[2]->count != (size_t)regions->dims[0]) {
        return host->fail(WEFT_ERROR_ARGUMENT, "batch_indices is %s, but the regions are %s",
                          shown(call->inputs[2]).text, shown(regions).text);
    }
    const weft_tensor shape = {
        .rank = 4,
        .dims = {regions->dims[0], image->dims[1], state->bins[ROWS], state->bins[COLUMNS]}};
    copy_shape(call->outputs[0], &shape);
    return add_scratch(call, (size_t)image->dims[1], call->threads * sizeof(double));
}

static double image_of(const weft_call *call, size_t region)
{
    const region_state *state = call->state;
    return state->aligns ? (double)integer_at(call->inputs[2], region)
                         : real_at(call->inputs[1], region * 5);
}

/* One bin, in the image's elements. */
typedef struct region_bin {
    size_t first_plane;
    double start[2];
    double end[2];
    double *results; /* for each channel */
} region_bin;

/* ---- RoiAlign ---- */

static size_t count_samples(const region_state *state, double size)
{
    const double wanted = state->samples > 0 ? (double)state->samples : ceilf((float)size);
    return wanted > 0 ? (size_t)fmin(wanted, MOST_SAMPLES) : 0;
}

/* A sample up to one element outside the image counts as on its edge. */
static void add_sample(plane_point *point, double place, int64_t size)
{
    const bool is_near = place >= -1 && place <= (double)size;
    const double inside = is_near ? fmin(fmax(place, 0), (double)(size - 1)) : NAN;
    point_add_axis(point, linear_taps(inside), size);
}

/* The largest is that of the weighted corners, as the standard's reference has it. */
static double largest_term(const plane_point *point, const weft_tensor *image, size_t first)
{
    double largest = point->count == 4 ? -INFINITY : 0;
    for (size_t i = 0; i < point->count; i++) {
        largest = fmax(largest, point->weights[i] * real_at(image, first + point->offsets[i]));
    }
    return largest;
}

static void align_bin(const weft_call *call, const region_bin *bin)
{
    const region_state *state = call->state;
    const weft_tensor *image = call->inputs[0];
    const size_t samples[] = {count_samples(state, bin->end[ROWS] - bin->start[ROWS]),
                              count_samples(state, bin->end[COLUMNS] - bin->start[COLUMNS])};
    const size_t count = samples[ROWS] * samples[COLUMNS];
    plane_point point;
    for (size_t i = 0; samples[COLUMNS] > 0 && i < count && !host->cancelled(call); i++) {
        const size_t along[] = {i / samples[COLUMNS], i % samples[COLUMNS]};
        point_start(&point);
        for (size_t axis = ROWS; axis <= COLUMNS; axis++) {
            const double step = (bin->end[axis] - bin->start[axis]) / (double)samples[axis];
            add_sample(&point, bin->start[axis] + ((double)along[axis] + 0.5) * step,
                       image->dims[2 + axis]);
        }
        for (size_t channel = 0; channel < (size_t)image->dims[1]; channel++) {
            const size_t first = (bin->first_plane + channel) * (size_t)image->strides[1];
            double *result = &bin->results[channel];
            if (state->takes_largest) {
                *result = fmax(i > 0 ? *result : -INFINITY, largest_term(&point, image, first));
            } else {
                *result += point_value(&point, image, first) / (double)count;
            }
        }
    }
}

/* ---- MaxRoiPool ---- */

static size_t within(double index, int64_t size)
{
    return (size_t)fmin(fmax(index, 0), (double)size);
}

static void pool_bin(const weft_call *call, const region_bin *bin)
{
    const weft_tensor *image = call->inputs[0];
    const size_t top = within(bin->start[ROWS], image->dims[2]);
    const size_t bottom = within(bin->end[ROWS], image->dims[2]);
    const size_t left = within(bin->start[COLUMNS], image->dims[3]);
    const size_t right = within(bin->end[COLUMNS], image->dims[3]);
    for (size_t channel = 0; channel < (size_t)image->dims[1]; channel++) {
        const size_t first = (bin->first_plane + channel) * (size_t)image->strides[1];
        double largest = top < bottom && left < right ? -INFINITY : 0;
        for (size_t row = top; row < bottom; row++) {
            for (size_t column = left; column < right; column++) {
                largest =
                    fmax(largest, real_at(image, first + row * (size_t)image->dims[3] + column));
            }
        }
        bin->results[channel] = largest;
    }
}

/* ---- Both ---- */

/* A region ends with left, top, right and bottom. */
static void bound_bin(const weft_call *call, size_t region, size_t axis, size_t index,
                      region_bin *bin)
{
    const region_state *state = call->state;
    const size_t at = (region + 1) * (size_t)call->inputs[1]->dims[1] - 3 - axis;
    const double low = real_at(call->inputs[1], at) * state->scale - state->shift;
    const double high = real_at(call->inputs[1], at + 2) * state->scale - state->shift;
    const double bins = (double)state->bins[axis];
    if (state->aligns) {
        const double size = (state->shift > 0 ? high - low : fmax(high - low, 1)) / bins;
        bin->start[axis] = low + (double)index * size;
        bin->end[axis] = bin->start[axis] + size;
    } else {
        const double size = fmax(round(high) - round(low) + 1, 1);
        bin->start[axis] = round(low) + floor((double)index * size / bins);
        bin->end[axis] = round(low) + ceil((double)(index + 1) * size / bins);
    }
}

static void pool_region(void *user, size_t region, size_t worker)
{
    const weft_call *call = user;
    const region_state *state = call->state;
    const weft_tensor *out = call->outputs[0];
    const size_t channels = (size_t)out->dims[1];
    const size_t bins = (size_t)out->strides[1];
    region_bin bin = {(size_t)image_of(call, region) * channels,
                      .results = (double *)call->scratch + worker * channels};
    for (size_t i = 0; i < bins; i++) {
        bound_bin(call, region, ROWS, i / (size_t)state->bins[COLUMNS], &bin);
        bound_bin(call, region, COLUMNS, i % (size_t)state->bins[COLUMNS], &bin);
        clear_matrix(dense_matrix(bin.results, WEFT_FLOAT64, channels), 1, channels);
        (state->aligns ? align_bin : pool_bin)(call, &bin);
        for (size_t channel = 0; channel < channels; channel++) {
            set_real(out, (region * channels + channel) * bins + i, bin.results[channel]);
        }
    }
}

static weft_status run_regions(weft_call *call)
{
    const size_t count = (size_t)call->outputs[0]->dims[0];
    const int64_t images = call->inputs[0]->dims[0];
    for (size_t i = 0; i < count; i++) {
        if (!(image_of(call, i) >= 0 && image_of(call, i) < (double)images)) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "region %zu is in image %g, but the batch has %" PRId64, i,
                              image_of(call, i), images);
        }
    }
    run_tasks(call, call->threads, count, pool_region, call);
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

static const weft_kernel kernels[] = {
    {.op = "RoiAlign",
     ARITY(3, 3, 1),
     WIDE_SIGNATURE("FFi>F"),
     .prepare = prepare_roi_align,
     .reshape = reshape_regions,
     .run = run_regions},
    {.op = "MaxRoiPool",
     ARITY(2, 2, 1),
     WIDE_SIGNATURE("F>F"),
     .prepare = prepare_roi_pool,
     .reshape = reshape_regions,
     .run = run_regions},
};

weft_status register_regions(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
