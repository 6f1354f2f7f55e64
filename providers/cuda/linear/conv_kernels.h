/* The two ways into a convolution: patches for a product, or its sums at once. */
#ifndef CUDA_LINEAR_CONV_KERNELS_H
#define CUDA_LINEAR_CONV_KERNELS_H

#include "providers/common/convolution.h"
#include "providers/cuda/linear/finish_kernels.h"

/* Some images of an input, at consecutive positions of the window. */
typedef struct patch_range {
    size_t first_image;
    size_t images;
    size_t first_position;
    size_t positions;
} patch_range;

/* Fills a dense [images, channels, taps, positions], with zeros for the padding. */
weft_status gather_patches(cuda_stream *stream, void *patches, const sliding_window *window,
                           const weft_tensor *input, patch_range range);

/* The whole of a Conv node, with a thread for each result. */
weft_status convolve_directly(const weft_call *call, const sliding_window *window, size_t groups,
                              fused_function activation);

#endif
