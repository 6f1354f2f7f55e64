/* Kernels that find the best elements of lines. */
#ifndef CUDA_OPS_RANKING_H
#define CUDA_OPS_RANKING_H

#include "providers/common/ops/top_k.h"
#include "providers/cuda/ops/working_memory.h"

/* The outputs are dense, and either may be NULL. */
typedef struct ranking_job {
    selection rule;
    lines from;
    size_t size;   /* of an element */
    bool floating; /* so that NaN exists */
    divisor k;
    divisor inner; /* the positions on the axes after the lines' own */
    void *values;
    int64_t *indices;
    void *memory;
} ranking_job;

/* `memory` is from cut_candidates(). */
weft_status launch_top_k(cuda_stream *stream, const ranking_job *job);

/* For one index a line. `memory` is from cut_partials(). */
weft_status launch_arg(cuda_stream *stream, const ranking_job *job);

#endif
