/* Kernels for NonZero, Compress and Unique. A tally is the running count of some marks. */
#ifndef CUDA_OPS_SUBSETS_H
#define CUDA_OPS_SUBSETS_H

#include "providers/common/ops/subsets.h"
#include "providers/cuda/ops/working_memory.h"

/* Lists where the marks of a tensor are: `found` coordinates for each of its axes. */
typedef struct listing_job {
    const int64_t *tally;
    size_t found;
    int64_t *coordinates;
    int32_t rank;
    divisor dims[WEFT_MAX_RANK];
} listing_job;

weft_status launch_listing(cuda_stream *stream, size_t count, const listing_job *job);

/* Sorting puts equal items into groups, each of which begins with its leader: its first item. */
typedef struct unique_job {
    void *data;
    weft_type type;
    item_axis items;
    bool sorted;

    candidate *memory;
    const candidate *order;
    int64_t *groups;  /* by position in the order: marks where a group begins, then their tally */
    int64_t *leaders; /* by item: marks the leaders, then holds their tally unless `sorted` */
    int64_t *starts;  /* by group: its first position */
    size_t distinct;

    int64_t *firsts;
    int64_t *inverse; /* may be NULL */
    int64_t *counts;  /* may be NULL */
} unique_job;

/* Sets `order`, and makes the marks. There is an item. */
weft_status launch_grouping(cuda_stream *stream, unique_job *job);

/* Fills `firsts`, `inverse` and `counts` from the rest. */
weft_status launch_numbering(cuda_stream *stream, const unique_job *job);

#endif
