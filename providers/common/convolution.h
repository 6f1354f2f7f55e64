/* How a window slides over the spatial axes of an input, after its batch and channels. */
#ifndef PROVIDERS_COMMON_CONVOLUTION_H
#define PROVIDERS_COMMON_CONVOLUTION_H

#include "providers/common/shape.h"

enum {
    MOST_SPATIAL_AXES = WEFT_MAX_RANK - 2
};

/* An attribute with a value for each spatial axis, or two. `count` is 0 if it is absent. */
typedef struct axis_list {
    size_t count;
    int64_t values[2 * MOST_SPATIAL_AXES];
} axis_list;

typedef enum window_padding {
    PADDING_GIVEN,
    PADDING_VALID,
    PADDING_SAME_UPPER,
    PADDING_SAME_LOWER
} window_padding;

typedef struct window_attributes {
    window_padding padding;
    bool rounds_up; /* a last window may reach beyond the padding */
    axis_list kernel_shape;
    axis_list strides;
    axis_list dilations;
    axis_list pads;
} window_attributes;

typedef struct window_axis {
    int64_t input_size;
    int64_t input_stride; /* in the input's elements */
    int64_t taps;
    int64_t stride;
    int64_t dilation;
    int64_t pad_before;
    int64_t pad_after;
    int64_t output_size;
} window_axis;

typedef struct sliding_window {
    int32_t rank;
    bool padded;
    size_t taps;      /* over all axes */
    size_t positions; /* in one image */
    window_axis axes[MOST_SPATIAL_AXES];
} sliding_window;

weft_status read_window(const weft_node *node, window_attributes *attributes);

/* `taps` holds the window's size on each spatial axis of `input`. */
weft_status place_window(sliding_window *window, const window_attributes *attributes,
                         const weft_tensor *input, const int64_t *taps);

/* The input's batch, so many channels, and the window's positions. */
void shape_windowed(weft_tensor *out, const weft_tensor *input, int64_t channels,
                    const sliding_window *window);

/* Where the first tap of a position falls on each axis. Returns which image the position is in. */
size_t find_corner(const sliding_window *window, size_t position, int64_t *corner);

typedef struct index_range {
    int64_t first;
    int64_t end; /* may be below `first` */
} index_range;

/* Which of `count` steps from `corner` on land within an axis of `size`. */
static inline index_range steps_within(int64_t corner, int64_t step, int64_t count, int64_t size)
{
    const bool ends_inside = corner + (count - 1) * step < size;
    index_range inside = {corner >= 0 ? 0 : (step - 1 - corner) / step, count};
    inside.end = ends_inside ? count : (size - corner + step - 1) / step;
    return inside;
}

/* ---- Conv ---- */

typedef struct conv_attributes {
    window_attributes window;
    int64_t groups;
} conv_attributes;

weft_status read_convolution(const weft_node *node, conv_attributes *attributes);

/* Checks the shapes of the inputs, and lays the window over the first. */
weft_status place_convolution(const weft_call *call, const conv_attributes *attributes,
                              sliding_window *window);

/* Sets the output's shape. */
void shape_convolution(weft_call *call, const sliding_window *window);

/* ---- ConvTranspose ---- */

typedef struct transposed_attributes {
    conv_attributes conv;
    axis_list output_padding;
    axis_list output_shape;
} transposed_attributes;

weft_status read_transposed(const weft_node *node, transposed_attributes *attributes);

/* Sets the output's shape. The window lies over that, and has the input's positions. */
weft_status place_transposed(const weft_call *call, const transposed_attributes *attributes,
                             sliding_window *window);

#endif
