/* Kernels in which each element of a dense output works out where it comes from. */
#ifndef CUDA_OPS_ARRANGE_H
#define CUDA_OPS_ARRANGE_H

#include "providers/common/ops/pad.h"
#include "providers/cuda/ops/layout.h"

typedef struct arranged {
    void *out;
    size_t count;
    size_t size; /* of an element */
} arranged;

typedef struct padded_axis {
    axis_margin margin;
    divisor by;     /* the output's size */
    divisor period; /* after which a reflected or wrapped border repeats */
    int64_t stride;
} padded_axis;

typedef struct pad_job {
    arranged to;
    const void *in;
    const void *value; /* NULL for zero */
    pad_mode mode;
    int32_t rank;
    padded_axis axes[WEFT_MAX_RANK];
} pad_job;

weft_status launch_pad(cuda_stream *stream, const pad_job *job);

typedef struct trilu_job {
    arranged to;
    operand in;
    divisor rows;
    divisor columns;
    int64_t diagonal;
    bool upper;
} trilu_job;

weft_status launch_trilu(cuda_stream *stream, const trilu_job *job);

/* The layouts give the row and the frame of an element. */
typedef struct reverse_job {
    arranged to;
    operand in;
    operand lengths;
    layout frame;
    int64_t frames;
    int64_t frame_step;
    fault_site fault;
} reverse_job;

weft_status launch_reverse(cuda_stream *stream, const reverse_job *job);

typedef struct one_hot_job {
    arranged to;
    void *indices;
    weft_type index_type;
    const void *values;
    divisor depth;
    divisor inner;
} one_hot_job;

weft_status launch_one_hot(cuda_stream *stream, const one_hot_job *job);

/* start + i * delta, in float64 for a floating type and in int64 for the others. */
typedef struct range_job {
    void *out;
    weft_type type;
    bool floating;
    double real_start;
    double real_delta;
    int64_t start;
    int64_t delta;
} range_job;

weft_status launch_range(cuda_stream *stream, size_t count, const range_job *job);

#endif
