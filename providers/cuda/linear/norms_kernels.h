/* The kernels that normalise lines. Each may write over its input. */
#ifndef CUDA_LINEAR_NORMS_KERNELS_H
#define CUDA_LINEAR_NORMS_KERNELS_H

#include "providers/common/norms.h"
#include "providers/cuda/stream.h"

/* Element i of row r meets data[r % rows * row_step + i / span]. */
typedef struct norm_factor {
    const void *data; /* NULL for no bias */
    size_t rows;
    size_t row_step;
    size_t span;
} norm_factor;

/* out = (in - mean) / deviation * scale + bias, for each dense row. */
typedef struct row_norm {
    weft_type type;
    float epsilon;
    size_t rows;
    size_t length;
    size_t width; /* of a row of `out`: the length, or any number if that is 1 */
    const void *in;
    void *out;
    norm_factor scale;
    norm_factor bias;
    float *means; /* of each row, or NULL; likewise the next */
    float *inverse_deviations;
    bool centres; /* or else the mean is taken to be 0 */
} row_norm;

weft_status normalize_rows(cuda_stream *stream, const row_norm *job);

weft_status softmax_of_lines(cuda_stream *stream, const weft_tensor *out, const weft_tensor *in,
                             softmax_lines lines, bool takes_log);

#endif
