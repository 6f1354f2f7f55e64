#include "providers/cpu-blas/linear/window.h"

#include <string.h>

#include "providers/common/shape.h"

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
        const int64_t at = corner + tap * axis->dilation;
        const index_range inside = steps_within(at, axis->stride, run->length, axis->input_size);
        if (inside.first < inside.end) {
            matrix from = matrix_from(line, 0, (size_t)(at + inside.first * axis->stride));
            matrix to = matrix_from(patches, (size_t)tap, (size_t)inside.first);
            from.column_stride = position_step;
            to.row_stride = channel_stride;
            copy_matrix(simd, to, from, run->channels, (size_t)(inside.end - inside.first));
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
        position = find_corner(window, position, run.corner);
        matrix images = {input->data, input->type, input->strides[0], input->strides[1]};
        matrix image = {matrix_at(images, position, range->first_channel), input->type,
                        input->strides[1], last->input_stride};
        run.patches = matrix_from(patches, 0, done);
        gather_axes(simd, window, &run, 0, image, 0);
    }
}
