/* Conv: how a window slides over the spatial axes of an input, after its batch and channels. */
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
    int64_t output_size;
} window_axis;

typedef struct sliding_window {
    int32_t rank;
    bool padded;
    size_t taps;      /* over all axes */
    size_t positions; /* in one image */
    window_axis axes[MOST_SPATIAL_AXES];
} sliding_window;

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

#endif
