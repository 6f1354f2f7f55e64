/* Attention on the device, for float32 and the 16-bit floats. All sums are in float32. */
#ifndef CUDA_ATTENTION_KERNELS_H
#define CUDA_ATTENTION_KERNELS_H

#include "providers/common/attention.h"
#include "providers/cuda/stream.h"

enum {
    FEW_QUERIES = 8, /* up to here each query reads the keys by itself, in spans */
    SPAN_KEYS = 256
};

/* A job, and what it needs on the device. It has fewer than 2^31 matrices in any stack. */
typedef struct device_attention {
    attention job;
    fault_site bad_row; /* takes a row and its limit */
} device_attention;

/* The floats that attend() needs for each query: each span's sums, if there are several. */
static inline size_t partial_floats(const attention *job)
{
    const size_t spans = (job->key_count + SPAN_KEYS - 1) / SPAN_KEYS;
    return job->query_count <= FEW_QUERIES && spans > 1 ? spans * (job->width + 2) : 0;
}

/* Every stack must keep its matrices. */
weft_status attend(cuda_stream *stream, const device_attention *task, float *partials);

/* Makes a dense copy of what a stack has stored, with its rows chosen. */
weft_status copy_stack(cuda_stream *stream, const matrix_stack *stack, fault_site bad_row,
                       void *to);

/* Computes the job's `whole_scores`, scaled and dense. */
weft_status compute_whole_scores(cuda_stream *stream, const device_attention *task, void *to);

#endif
