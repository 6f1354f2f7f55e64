#include "providers/common/convolution.h"

#include <string.h>

/* No attribute may be larger, so that sums and products of two fit an int64. */
#define LARGEST INT32_MAX

static weft_status read_list(const weft_node *node, const char *name, int64_t least,
                             axis_list *list)
{
    const int64_t *values = host->attribute_ints(node, name, &list->count);
    if (list->count > COUNT_OF(list->values)) {
        return host->fail(WEFT_ERROR_MODEL, "%s has %zu values, too many for any input", name,
                          list->count);
    }
    for (size_t i = 0; i < list->count; i++) {
        if (values[i] < least || values[i] > LARGEST) {
            return host->fail(WEFT_ERROR_MODEL,
                              "%s[%zu] is %" PRId64 ", but must be from %" PRId64 " to %d", name, i,
                              values[i], least, LARGEST);
        }
        list->values[i] = values[i];
    }
    return WEFT_OK;
}

weft_status read_window(const weft_node *node, window_attributes *attributes)
{
    TRY(read_list(node, "kernel_shape", 1, &attributes->kernel_shape));
    TRY(read_list(node, "strides", 1, &attributes->strides));
    TRY(read_list(node, "dilations", 1, &attributes->dilations));
    TRY(read_list(node, "pads", 0, &attributes->pads));

    size_t padding = 0;
    if (*host->attribute_string(node, "auto_pad", "") != '\0') {
        TRY(read_choice(node, "auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER", &padding));
    }
    attributes->padding = (window_padding)padding;
    return WEFT_OK;
}

static weft_status check_count(const axis_list *list, const char *name, int32_t wanted,
                               const weft_tensor *input)
{
    if (list->count != 0 && list->count != (size_t)wanted) {
        return host->fail(WEFT_ERROR_ARGUMENT, "%s has %zu values, but an input of %s needs %d",
                          name, list->count, shown(input).text, wanted);
    }
    return WEFT_OK;
}

static int64_t value_or(const axis_list *list, int32_t index, int64_t fallback)
{
    return list->count == 0 ? fallback : list->values[index];
}

/* Sets the padding and the output's size on one axis. */
static weft_status slide(sliding_window *window, const window_attributes *attributes, int32_t index)
{
    window_axis *axis = &window->axes[index];
    int64_t extent = (axis->taps - 1) * axis->dilation + 1;
    int64_t padding = 0;
    if (attributes->padding == PADDING_GIVEN) {
        axis->pad_before = value_or(&attributes->pads, index, 0);
        padding = axis->pad_before + value_or(&attributes->pads, window->rank + index, 0);
    } else if (attributes->padding != PADDING_VALID) {
        int64_t outputs = (axis->input_size + axis->stride - 1) / axis->stride;
        padding = (outputs - 1) * axis->stride + extent - axis->input_size;
        padding = padding < 0 ? 0 : padding;
        axis->pad_before = (padding + (attributes->padding == PADDING_SAME_LOWER)) / 2;
    }
    const bool rounds_up = attributes->rounds_up && attributes->padding == PADDING_GIVEN;
    const int64_t room = axis->input_size + padding - extent + (rounds_up ? axis->stride - 1 : 0);
    if (room < 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "axis %d of the input has %" PRId64 " elements with its padding, but "
                          "the kernel spans %" PRId64,
                          index + 2, axis->input_size + padding, extent);
    }
    const int64_t last = room / axis->stride;
    const bool starts_outside = last * axis->stride >= axis->pad_before + axis->input_size;
    axis->output_size = rounds_up && starts_outside && last > 0 ? last : last + 1;
    axis->pad_after = padding - axis->pad_before;
    window->padded |= padding > 0;
    return WEFT_OK;
}

static weft_status count_window(sliding_window *window)
{
    window->taps = 1;
    window->positions = 1;
    for (int32_t i = 0; i < window->rank; i++) {
        const window_axis *axis = &window->axes[i];
        if (__builtin_mul_overflow(window->taps, axis->taps, &window->taps) ||
            __builtin_mul_overflow(window->positions, axis->output_size, &window->positions) ||
            window->taps > PTRDIFF_MAX / 16 || window->positions > PTRDIFF_MAX / 16) {
            return host->fail(WEFT_ERROR_MEMORY, "the window has too many taps or positions");
        }
    }
    return WEFT_OK;
}

/* Gives each axis all but its padding and its output's size. */
static weft_status start_window(sliding_window *window, const window_attributes *attributes,
                                const weft_tensor *input, const int64_t *taps)
{
    const int32_t rank = input->rank - 2;
    if (rank < 1) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the input is %s, but needs a rank of at least 3",
                          shown(input).text);
    }
    TRY(check_count(&attributes->kernel_shape, "kernel_shape", rank, input));
    TRY(check_count(&attributes->strides, "strides", rank, input));
    TRY(check_count(&attributes->dilations, "dilations", rank, input));
    TRY(check_count(&attributes->pads, "pads", 2 * rank, input));
    window->rank = rank;
    window->padded = false;
    for (int32_t i = 0; i < rank; i++) {
        if (taps[i] < 1 || taps[i] > LARGEST || (uint64_t)input->dims[i + 2] > INT64_MAX / 4) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "on axis %d a kernel of size %" PRId64 " cannot slide over %" PRId64
                              " elements",
                              i + 2, taps[i], input->dims[i + 2]);
        }
        if (value_or(&attributes->kernel_shape, i, taps[i]) != taps[i]) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "kernel_shape[%d] is %" PRId64 ", but the weights have %" PRId64, i,
                              attributes->kernel_shape.values[i], taps[i]);
        }
        window->axes[i] = (window_axis){
            .input_size = input->dims[i + 2],
            .input_stride = input->strides[i + 2],
            .taps = taps[i],
            .stride = value_or(&attributes->strides, i, 1),
            .dilation = value_or(&attributes->dilations, i, 1),
        };
    }
    return WEFT_OK;
}

weft_status place_window(sliding_window *window, const window_attributes *attributes,
                         const weft_tensor *input, const int64_t *taps)
{
    TRY(start_window(window, attributes, input, taps));
    for (int32_t i = 0; i < window->rank; i++) {
        TRY(slide(window, attributes, i));
    }
    return count_window(window);
}

void shape_windowed(weft_tensor *out, const weft_tensor *input, int64_t channels,
                    const sliding_window *window)
{
    out->rank = input->rank;
    out->dims[0] = input->dims[0];
    out->dims[1] = channels;
    for (int32_t axis = 0; axis < window->rank; axis++) {
        out->dims[axis + 2] = window->axes[axis].output_size;
    }
}

size_t find_corner(const sliding_window *window, size_t position, int64_t *corner)
{
    for (int32_t i = window->rank - 1; i >= 0; i--) {
        const window_axis *axis = &window->axes[i];
        const int64_t along = (int64_t)(position % (size_t)axis->output_size);
        corner[i] = along * axis->stride - axis->pad_before;
        position /= (size_t)axis->output_size;
    }
    return position;
}

/* ---- Conv ---- */

weft_status read_convolution(const weft_node *node, conv_attributes *attributes)
{
    TRY(read_window(node, &attributes->window));
    return read_count(node, "group", 1, &attributes->groups);
}

static weft_status check_operands(const weft_call *call, int64_t groups, bool is_transposed)
{
    const weft_tensor *input = call->inputs[0];
    const weft_tensor *weights = call->inputs[1];
    const weft_tensor *bias = call->inputs[2];
    if (input->rank < 3 || weights->rank != input->rank) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input is %s and the weights are %s, but they need the same rank, "
                          "of at least 3",
                          shown(input).text, shown(weights).text);
    }
    int64_t totals[] = {weights->dims[0], 0}; /* of the weights' first two axes, in all groups */
    if (__builtin_mul_overflow(weights->dims[1], groups, &totals[1]) || totals[0] % groups != 0 ||
        input->dims[1] != totals[!is_transposed]) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input %s has %" PRId64 " channels, which weights of %s do not fit "
                          "with group = %" PRId64,
                          shown(input).text, input->dims[1], shown(weights).text, groups);
    }
    if (bias != NULL && (bias->rank != 1 || bias->dims[0] != totals[is_transposed])) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the bias is %s, but must be [%" PRId64 "]",
                          shown(bias).text, totals[is_transposed]);
    }
    return WEFT_OK;
}

weft_status place_convolution(const weft_call *call, const conv_attributes *attributes,
                              sliding_window *window)
{
    TRY(check_operands(call, attributes->groups, false));
    return place_window(window, &attributes->window, call->inputs[0], call->inputs[1]->dims + 2);
}

void shape_convolution(weft_call *call, const sliding_window *window)
{
    shape_windowed(call->outputs[0], call->inputs[0], call->inputs[1]->dims[0], window);
}

/* ---- ConvTranspose ---- */

weft_status read_transposed(const weft_node *node, transposed_attributes *attributes)
{
    TRY(read_convolution(node, &attributes->conv));
    TRY(read_list(node, "output_padding", 0, &attributes->output_padding));
    return read_list(node, "output_shape", 0, &attributes->output_shape);
}

/* The axis comes with the input's size, and leaves with the result's. */
static weft_status spread(sliding_window *window, const transposed_attributes *attributes,
                          int32_t index)
{
    const window_attributes *given = &attributes->conv.window;
    const axis_list *shape = &attributes->output_shape;
    window_axis *axis = &window->axes[index];
    axis->output_size = axis->input_size;
    if (axis->output_size > INT64_MAX / 4 / axis->stride) {
        return host->fail(WEFT_ERROR_MEMORY, "axis %d of the result is too long", index + 2);
    }
    const int64_t whole = (axis->output_size - 1) * axis->stride +
                          (axis->taps - 1) * axis->dilation + 1 +
                          value_or(&attributes->output_padding, index, 0);
    if (shape->count > 0 || given->padding >= PADDING_SAME_UPPER) {
        axis->input_size = value_or(shape, (int32_t)shape->count - window->rank + index,
                                    axis->output_size * axis->stride);
        const int64_t padding = whole > axis->input_size ? whole - axis->input_size : 0;
        axis->pad_before = (padding + (given->padding != PADDING_SAME_UPPER)) / 2;
    } else if (given->padding == PADDING_GIVEN) {
        axis->pad_before = value_or(&given->pads, index, 0);
        axis->input_size =
            whole - axis->pad_before - value_or(&given->pads, window->rank + index, 0);
    } else {
        axis->input_size = whole;
    }
    if (axis->input_size < 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "axis %d of the result has %" PRId64 " elements, too few for its pads",
                          index + 2, whole);
    }
    return WEFT_OK;
}

weft_status place_transposed(const weft_call *call, const transposed_attributes *attributes,
                             sliding_window *window)
{
    const weft_tensor *input = call->inputs[0];
    const weft_tensor *weights = call->inputs[1];
    TRY(check_operands(call, attributes->conv.groups, true));
    TRY(start_window(window, &attributes->conv.window, input, weights->dims + 2));
    TRY(check_count(&attributes->output_padding, "output_padding", window->rank, input));
    if (attributes->output_shape.count != (size_t)input->rank) {
        TRY(check_count(&attributes->output_shape, "output_shape", window->rank, input));
    }
    weft_tensor *out = call->outputs[0];
    copy_shape(out, input);
    out->dims[1] = weights->dims[1] * attributes->conv.groups;
    for (int32_t i = 0; i < window->rank; i++) {
        TRY(spread(window, attributes, i));
        out->dims[2 + i] = window->axes[i].input_size;
    }
    return count_window(window);
}
