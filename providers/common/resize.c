#include "providers/common/resize.h"

#include <math.h>

#include "providers/common/types.h"

/* Below this, a float32 tells halves apart. */
#define FLOAT_EXACT 0x1p22

weft_status prepare_resize(weft_setup *setup)
{
    const weft_node *node = setup->node;
    size_t chosen[4];
    TRY(read_choice(node, "mode", "nearest|linear|cubic", &chosen[0]));
    TRY(read_choice(node, "coordinate_transformation_mode",
                    "half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|"
                    "tf_half_pixel_for_nn|tf_crop_and_resize",
                    &chosen[1]));
    TRY(read_choice(node, "nearest_mode", "round_prefer_floor|round_prefer_ceil|floor|ceil",
                    &chosen[2]));
    TRY(read_choice(node, "keep_aspect_ratio_policy", "stretch|not_larger|not_smaller",
                    &chosen[3]));
    const bool is_old = host->node_opset(node) < 11;
    resize_attributes state = {
        .mode = (resize_mode)chosen[0],
        .mapping = is_old ? ASYMMETRIC : (resize_mapping)chosen[1],
        .rounding = is_old ? AS_IN_OPSET_10 : (resize_rounding)chosen[2],
        .aspect = (resize_aspect)chosen[3],
        .antialiases = host->attribute_int(node, "antialias", 0) != 0,
        .excludes_outside = host->attribute_int(node, "exclude_outside", 0) != 0,
        .cubic_a = host->attribute_float(node, "cubic_coeff_a", -0.75F),
        .extrapolation = host->attribute_float(node, "extrapolation_value", 0),
    };
    const int64_t *axes = host->attribute_ints(node, "axes", &state.axis_count);
    if (state.axis_count > WEFT_MAX_RANK) {
        return host->fail(WEFT_ERROR_MODEL, "axes has %zu values, too many for any input",
                          state.axis_count);
    }
    for (size_t i = 0; i < state.axis_count; i++) {
        state.axes[i] = axes[i];
    }
    return keep_state(setup, &state, sizeof state);
}

/* ---- The shape ---- */

/* An empty input is one that is left out. */
static const weft_tensor *given(const weft_call *call, size_t index)
{
    const weft_tensor *input = index < call->input_count ? call->inputs[index] : NULL;
    return input != NULL && input->count > 0 ? input : NULL;
}

/* A scale of 0.7 is a little less than that, but is meant to take 10 to 7. */
static double as_float(double exact)
{
    return fabs(exact) < FLOAT_EXACT ? (float)exact : exact;
}

static weft_status set_size(resize_axis *axis, double size)
{
    if (!(size >= 0 && size < 0x1p62) || (axis->input_size == 0 && size >= 1)) {
        return host->fail(WEFT_ERROR_ARGUMENT, "an axis of size %" PRId64 " cannot get the size %g",
                          axis->input_size, size);
    }
    axis->output_size = (int64_t)size;
    return WEFT_OK;
}

static weft_status apply_scales(const weft_tensor *scales, resize_axis *const *chosen)
{
    for (size_t i = 0; i < scales->count; i++) {
        resize_axis *axis = chosen[i];
        axis->scale = real_at(scales, i);
        if (!(axis->scale > 0)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "scales[%zu] is %g, but must be above 0", i,
                              axis->scale);
        }
        TRY(set_size(axis, as_float((double)axis->input_size * axis->scale)));
    }
    return WEFT_OK;
}

static weft_status apply_sizes(const weft_tensor *sizes, resize_aspect aspect,
                               resize_axis *const *chosen)
{
    double common = aspect == NOT_LARGER ? INFINITY : 0;
    for (size_t i = 0; i < sizes->count; i++) {
        resize_axis *axis = chosen[i];
        TRY(set_size(axis, (double)integer_at(sizes, i)));
        axis->scale =
            axis->input_size > 0 ? (double)axis->output_size / (double)axis->input_size : 1;
        common = aspect == NOT_LARGER ? fmin(common, axis->scale) : fmax(common, axis->scale);
    }
    for (size_t i = 0; aspect != STRETCH && i < sizes->count; i++) {
        chosen[i]->scale = common;
        TRY(set_size(chosen[i], (double)chosen[i]->input_size * common + 0.5));
    }
    return WEFT_OK;
}

static weft_status apply_crop(const weft_tensor *roi, size_t count, resize_axis *const *chosen)
{
    if (roi == NULL || roi->count != 2 * count) {
        return host->fail(WEFT_ERROR_ARGUMENT, "tf_crop_and_resize needs a roi of %zu values",
                          2 * count);
    }
    for (size_t i = 0; i < count; i++) {
        chosen[i]->start = real_at(roi, i);
        chosen[i]->end = real_at(roi, count + i);
    }
    return WEFT_OK;
}

weft_status place_resize(const weft_call *call, resize_axis *axes)
{
    const resize_attributes *attributes = call->state;
    const weft_tensor *in = call->inputs[0];
    const size_t count = attributes->axis_count > 0 ? attributes->axis_count : (size_t)in->rank;
    resize_axis *chosen[WEFT_MAX_RANK];
    for (int32_t i = 0; i < WEFT_MAX_RANK; i++) {
        const int64_t size = i < in->rank ? in->dims[i] : 1;
        axes[i] = (resize_axis){size, size, .scale = 1, .end = 1};
        chosen[i] = &axes[i];
    }
    for (size_t i = 0; i < attributes->axis_count; i++) {
        TRY(check_axis(attributes->axes[i], in->rank));
        chosen[i] = &axes[from_front(attributes->axes[i], in->rank)];
    }
    const weft_tensor *scales = given(call, attributes->rounding == AS_IN_OPSET_10 ? 1 : 2);
    const weft_tensor *sizes = given(call, 3);
    const weft_tensor *either = sizes != NULL ? sizes : scales;
    if (either == NULL || (sizes != NULL && scales != NULL) || either->count != count) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "it needs either scales or sizes, with %zu values for an input of %s",
                          count, shown(in).text);
    }
    TRY(attributes->mapping == CROP_AND_RESIZE ? apply_crop(given(call, 1), count, chosen)
                                               : WEFT_OK);
    return sizes != NULL ? apply_sizes(sizes, attributes->aspect, chosen)
                         : apply_scales(scales, chosen);
}

/* ---- Positions ---- */

double resize_source(const resize_attributes *attributes, const resize_axis *axis, int64_t position)
{
    const double x = (double)position;
    const double in = (double)axis->input_size;
    const double out = (double)axis->output_size;
    const double centre = (x + 0.5) / axis->scale - 0.5;
    switch (attributes->mapping) {
    case HALF_PIXEL_SYMMETRIC:
        return centre + (in - out / axis->scale) / 2;
    case PYTORCH_HALF_PIXEL:
        return out > 1 ? centre : 0;
    case ALIGN_CORNERS:
        return out > 1 ? x * (in - 1) / (out - 1) : 0;
    case ASYMMETRIC:
        return x / axis->scale;
    case TF_HALF_PIXEL:
        return centre + 0.5;
    case CROP_AND_RESIZE:
        return as_float(
            (axis->start + (axis->end - axis->start) * (out > 1 ? x / (out - 1) : 0.5)) * (in - 1));
    default:
        return centre;
    }
}

/* Against aliasing, the filter widens as the axis shrinks. */
static double filter_scale(const resize_attributes *attributes, const resize_axis *axis)
{
    return attributes->antialiases ? fmin(axis->scale, 1) : 1;
}

size_t resize_taps(const resize_attributes *attributes, const resize_axis *axis)
{
    if (attributes->mode == RESIZE_NEAREST || axis->output_size == 0) {
        return 1;
    }
    const double radius = attributes->mode == RESIZE_CUBIC ? 2 : 1;
    return 2 * (size_t)ceil(radius / filter_scale(attributes, axis));
}

static double round_source(resize_rounding rounding, const resize_axis *axis, double source)
{
    switch (rounding) {
    case PREFER_FLOOR:
        return ceil(source - 0.5);
    case PREFER_CEIL:
        return floor(source + 0.5);
    case ALWAYS_FLOOR:
        return floor(source);
    case ALWAYS_CEIL:
        return ceil(source);
    default:
        return axis->scale < 1 ? ceil(source) : floor(source);
    }
}

/* NaN gives 0. */
static ptrdiff_t index_within(double index, int64_t size)
{
    return index > 0 ? (ptrdiff_t)fmin(index, (double)(size - 1)) : 0;
}

double cubic_weight(double distance, double a)
{
    const double x = fabs(distance);
    if (x <= 1) {
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    }
    return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

void find_resize_taps(const resize_attributes *attributes, const resize_axis *axis,
                      int64_t position, ptrdiff_t *indices, double *weights)
{
    const double source = resize_source(attributes, axis, position);
    if (attributes->mode == RESIZE_NEAREST) {
        const double nearest = round_source(attributes->rounding, axis, as_float(source));
        indices[0] = index_within(nearest, axis->input_size);
        weights[0] = 1;
        return;
    }
    const size_t taps = resize_taps(attributes, axis);
    double total = 0;
    for (size_t tap = 0; tap < taps; tap++) {
        const double index = floor(source) + 1 + (double)tap - (double)taps / 2;
        const double distance = (index - source) * filter_scale(attributes, axis);
        indices[tap] = index_within(index, axis->input_size);
        weights[tap] = attributes->mode == RESIZE_CUBIC
                           ? cubic_weight(distance, attributes->cubic_a)
                           : fmax(1 - fabs(distance), 0);
        if (attributes->excludes_outside && (double)indices[tap] != index) {
            weights[tap] = 0;
        }
        total += weights[tap];
    }
    for (size_t tap = 0; tap < taps && total != 0; tap++) {
        weights[tap] /= total;
    }
}
