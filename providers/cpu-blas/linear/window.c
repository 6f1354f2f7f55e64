#include "providers/cpu-blas/linear/window.h"

#include <string.h>

#include "providers/common/shape.h"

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

weft_status place_window(sliding_window *window, const window_attributes *attributes,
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

/* Positions that differ only on the last axis. */
typedef struct position_run {
    int64_t corner[MOST_SPATIAL_AXES]; /* where the first one's first tap falls */
    int64_t length;
    size_t channels;
    matrix patches;
} position_run;

/* Copies all taps along the last axis, from a line of the image into rows of the patches. */
static void gather_line(const simd_table *simd, const sliding_window *window,
                        const position_run *run, matrix line, matrix patches)
{
    const window_axis *axis = &window->axes[window->rank - 1];
    const int64_t corner = run->corner[window->rank - 1];
    const int64_t last = (run->length - 1) * axis->stride + (axis->taps - 1) * axis->dilation;
    const ptrdiff_t tap_stride = patches.row_stride;
    const ptrdiff_t channel_stride = (ptrdiff_t)window->taps * tap_stride;
    const ptrdiff_t position_step = run->length > 1 ? axis->stride * line.column_stride : 1;

    /* A long kernel on few channels, as in a filter bank: a copy for each channel is the fewer. */
    if (corner >= 0 && corner + last < axis->input_size && run->channels < (size_t)axis->taps) {
        for (size_t channel = 0; channel < run->channels; channel++) {
            matrix from = {matrix_at(line, channel, (size_t)corner), line.type,
                           axis->dilation * line.column_stride, position_step};
            copy_matrix(simd, matrix_from(patches, channel * window->taps, 0), from,
                        (size_t)axis->taps, (size_t)run->length);
        }
        return;
    }
    for (int64_t tap = 0; tap < axis->taps; tap++) {
        /* The positions from `begin` to `end` put this tap inside the image. */
        int64_t at = corner + tap * axis->dilation;
        int64_t begin = at >= 0 ? 0 : (axis->stride - 1 - at) / axis->stride;
        int64_t end = (axis->input_size - at + axis->stride - 1) / axis->stride;
        end = end < run->length ? end : run->length;
        if (begin < end) {
            matrix from = matrix_from(line, 0, (size_t)(at + begin * axis->stride));
            matrix to = matrix_from(patches, (size_t)tap, (size_t)begin);
            from.column_stride = position_step;
            to.row_stride = channel_stride;
            copy_matrix(simd, to, from, run->channels, (size_t)(end - begin));
        }
    }
}

/* Goes through the taps of each axis but the last, leaving out those that fall in the padding. */
static void gather_axes(const simd_table *simd, const sliding_window *window,
                        const position_run *run, int32_t index, matrix image, size_t tap_row)
{
    const window_axis *axis = &window->axes[index];
    tap_row *= (size_t)axis->taps;
    if (index == window->rank - 1) {
        gather_line(simd, window, run, image, matrix_from(run->patches, tap_row, 0));
        return;
    }
    for (int64_t tap = 0; tap < axis->taps; tap++) {
        int64_t at = run->corner[index] + tap * axis->dilation;
        if (at >= 0 && at < axis->input_size) {
            matrix inner = image;
            inner.data = element_at(image.data, at * axis->input_stride, image.type);
            gather_axes(simd, window, run, index + 1, inner, tap_row + (size_t)tap);
        }
    }
}

void gather_patches(const simd_table *simd, matrix patches, const sliding_window *window,
                    const weft_tensor *input, const patch_range *range)
{
    if (window->padded) {
        size_t size = range->channels * window->taps * range->positions;
        memset(patches.data, 0, size * element_size(patches.type));
    }
    if (input->count == 0) {
        return;
    }
    const window_axis *last = &window->axes[window->rank - 1];
    position_run run = {.channels = range->channels};
    for (size_t done = 0; done < range->positions; done += (size_t)run.length) {
        size_t position = range->first_position + done;
        size_t left_in_line = (size_t)last->output_size - position % (size_t)last->output_size;
        run.length = (int64_t)at_most(range->positions - done, left_in_line);
        for (int32_t i = window->rank - 1; i >= 0; i--) {
            const window_axis *axis = &window->axes[i];
            int64_t along = (int64_t)(position % (size_t)axis->output_size);
            run.corner[i] = along * axis->stride - axis->pad_before;
            position /= (size_t)axis->output_size;
        }
        matrix images = {input->data, input->type, input->strides[0], input->strides[1]};
        matrix image = {matrix_at(images, position, range->first_channel), input->type,
                        input->strides[1], last->input_stride};
        run.patches = matrix_from(patches, 0, done);
        gather_axes(simd, window, &run, 0, image, 0);
    }
}
