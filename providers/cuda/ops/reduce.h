/* Kernels that combine the elements of lines: into one result, or into running totals. */
#ifndef CUDA_OPS_REDUCE_H
#define CUDA_OPS_REDUCE_H

#include "providers/common/ops/reduce.h"
#include "providers/cuda/ops/working_memory.h"

typedef struct reduce_job {
    reducer reduction;
    weft_type type; /* of the arithmetic, though float32 is added up in float64 */
    operand kept;   /* where each result's elements begin */
    layout reduced; /* where they lie from there; not empty */
    size_t length;  /* their number */
    void *out;
    void *partials;
} reduce_job;

weft_status launch_reduce(cuda_stream *stream, const reduce_job *job);

/* The lines are not empty, and may be scanned in place. */
typedef struct scan_job {
    lines from;
    lines to;
    operation combine; /* OP_ADD or OP_MUL */
    bool exclusive;
    bool counts; /* takes each element as 1 unless it is 0 */
    void *partials;
} scan_job;

weft_status launch_scan(cuda_stream *stream, const scan_job *job);

#endif
