/* How a window slides over the spatial axes of an input, which follow its batch and channels. */
#ifndef CPU_BLAS_LINEAR_WINDOW_H
#define CPU_BLAS_LINEAR_WINDOW_H

#include "providers/cpu-blas/linear/matrix.h"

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

weft_status read_window(const weft_node *node, window_attributes *attributes);

/* `taps` holds the window's size on each spatial axis of `input`. */
weft_status place_window(sliding_window *window, const window_attributes *attributes,
                         const weft_tensor *input, const int64_t *taps);

/* Some channels of an input, at consecutive positions of the window. */
typedef struct patch_range {
    size_t first_channel;
    size_t channels;
    size_t first_position; /* counted through the whole batch */
    size_t positions;
} patch_range;

/* Fills a dense matrix with a row for each tap of each channel, and a column for each position. */
void gather_patches(const simd_table *simd, matrix patches, const sliding_window *window,
                    const weft_tensor *input, const patch_range *range);

#endif
