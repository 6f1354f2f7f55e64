/* The kernels of weft.Select. No score is stored: each pass works out those it needs. */
#ifndef CUDA_OPS_SELECT_H
#define CUDA_OPS_SELECT_H

#include "providers/common/ops/select.h"
#include "providers/cuda/ops/working_memory.h"

/* What the passes have found out about a hypothesis so far. */
typedef struct standing {
    double shift;  /* the weighted sum of the members' log-sum-exps */
    double offset; /* turns a weighted sum of logits into a score; -infinity for no candidates */
    float penalty_origin;
    int64_t first_column; /* those before it are masked */
} standing;

/* Every pointer is to device memory. */
typedef struct select_job {
    select_sizes sizes;
    size_t member_count;
    divisor columns;
    size_t largest_group; /* in hypotheses, and at least 1 */
    size_t edit_count;
    bool has_splits;
    bool has_totals;

    const int64_t *groups;
    const hypothesis_entry *hypotheses;
    const factor_entry *factors;
    const edit_entry *edits;
    const float *weights;
    const float *const *members;

    double *exact_log_sums;
    standing *standings;
    uint8_t *marks; /* if there are edits, two for each column of a hypothesis: masked, penalised */
    void *partials;
    candidate *candidates;

    float *scores;
    int64_t *picks;
    float *log_sums;
    float *totals;
} select_job;

weft_status launch_select(cuda_stream *stream, const select_job *job);

#endif
