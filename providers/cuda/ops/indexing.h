/* Kernels that follow indices. One that is out of range is reported as a fault, and not followed.
 */
#ifndef CUDA_OPS_INDEXING_H
#define CUDA_OPS_INDEXING_H

#include "providers/common/ops/indexing.h"
#include "providers/cuda/ops/working_memory.h"

/* Each position of the indices pairs a block of the data with the next block of `picked`. */
typedef struct pick_job {
    operand data; /* over the positions */
    operand indices;
    size_t positions;
    layout block;
    divisor block_length;
    void *picked; /* dense: a Gather's output, or a Scatter's updates */
    size_t size;  /* of an element */
    int32_t first_axis;
    int32_t depth;
    int64_t dims[WEFT_MAX_RANK]; /* the data's */
    int64_t strides[WEFT_MAX_RANK];
    fault_site fault;
} pick_job;

/* `picked` has the shape that picked_shape() gives. Only `data` may have strides. */
weft_status gather_into(cuda_stream *stream, const index_rule *indexing, const weft_tensor *data,
                        const weft_tensor *indices, const weft_tensor *picked);

/* The `run` of a Gather, whose state is an index_rule. */
weft_status run_gather(weft_call *call);

weft_status launch_gather(cuda_stream *stream, const pick_job *job);

/* The data is dense, and there is a position. `memory` is for sorting them all. */
weft_status launch_scatter(cuda_stream *stream, const pick_job *job, operation combine,
                           candidate *memory);

#endif
