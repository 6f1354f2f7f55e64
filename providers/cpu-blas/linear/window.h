/* The patches of an input that a sliding window covers. */
#ifndef CPU_BLAS_LINEAR_WINDOW_H
#define CPU_BLAS_LINEAR_WINDOW_H

#include "providers/common/convolution.h"
#include "providers/cpu-blas/linear/matrix.h"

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
