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

static weft_status read_window(const weft_node *node, window_attributes *attributes)
{
    TRY(read_list(node, "kernel_shape", 1, &attributes->kernel_shape));
    TRY(read_list(node, "strides", 1, &attributes->strides));
    TRY(read_list(node, "dilations", 1, &attributes->dilations));
    TRY(read_list(node, "pads", 0, &attributes->pads));

    static const char *const names[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"};
    const char *name = host->attribute_string(node, "auto_pad", "");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (name[0] == '\0' || strcmp(name, names[i]) == 0) {
            attributes->padding = (window_padding)i;
            return WEFT_OK;
        }
    }
    return host->fail(WEFT_ERROR_MODEL,
                      "auto_pad is \"%s\", but must be NOTSET, VALID, SAME_UPPER or SAME_LOWER",
                      name);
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
    if (axis->taps < 1 || axis->taps > LARGEST || axis->input_size > INT64_MAX / 4) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "on axis %d a kernel of size %" PRId64 " cannot slide over %" PRId64
                          " elements",
                          index + 2, axis->taps, axis->input_size);
    }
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
    if (axis->input_size + padding < extent) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "axis %d of the input has %" PRId64 " elements with its padding, but "
                          "the kernel spans %" PRId64,
                          index + 2, axis->input_size + padding, extent);
    }
    axis->output_size = (axis->input_size + padding - extent) / axis->stride + 1;
    window->padded |= padding > 0;
    window->taps *= (size_t)axis->taps;
    window->positions *= (size_t)axis->output_size;
    return WEFT_OK;
}

/* `taps` holds the window's size on each spatial axis of `input`. */
static weft_status place_window(sliding_window *window, const window_attributes *attributes,
                                const weft_tensor *input, const int64_t *taps)
{
    const int32_t rank = input->rank - 2;
    TRY(check_count(&attributes->kernel_shape, "kernel_shape", rank, input));
    TRY(check_count(&attributes->strides, "strides", rank, input));
    TRY(check_count(&attributes->dilations, "dilations", rank, input));
    TRY(check_count(&attributes->pads, "pads", 2 * rank, input));
    window->rank = rank;
    window->padded = false;
    window->taps = 1;
    window->positions = 1;
    for (int32_t i = 0; i < rank; i++) {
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
        TRY(slide(window, attributes, i));
    }
    return WEFT_OK;
}

weft_status read_convolution(const weft_node *node, conv_attributes *attributes)
{
    TRY(read_window(node, &attributes->window));
    attributes->groups = host->attribute_int(node, "group", 1);
    if (attributes->groups < 1) {
        return host->fail(WEFT_ERROR_MODEL, "group is %" PRId64 ", but must be at least 1",
                          attributes->groups);
    }
    return WEFT_OK;
}

weft_status place_convolution(const weft_call *call, const conv_attributes *attributes,
                              sliding_window *window)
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
    if (input->dims[1] % attributes->groups != 0 || weights->dims[0] % attributes->groups != 0 ||
        input->dims[1] / attributes->groups != weights->dims[1]) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input %s has %" PRId64 " channels, which weights of %s do not fit "
                          "with group = %" PRId64,
                          shown(input).text, input->dims[1], shown(weights).text,
                          attributes->groups);
    }
    if (bias != NULL && (bias->rank != 1 || bias->dims[0] != weights->dims[0])) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the bias is %s, but must be [%" PRId64 "]",
                          shown(bias).text, weights->dims[0]);
    }
    return place_window(window, &attributes->window, input, weights->dims + 2);
}

void shape_convolution(weft_call *call, const sliding_window *window)
{
    weft_tensor *out = call->outputs[0];
    out->rank = call->inputs[0]->rank;
    out->dims[0] = call->inputs[0]->dims[0];
    out->dims[1] = call->inputs[1]->dims[0];
    for (int32_t axis = 0; axis < window->rank; axis++) {
        out->dims[axis + 2] = window->axes[axis].output_size;
    }
}
