/* weft.Select and its tables, as docs/core-nodes.md describes them. */
#ifndef PROVIDERS_COMMON_OPS_SELECT_H
#define PROVIDERS_COMMON_OPS_SELECT_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

enum {
    SELECT_SIZES,
    SELECT_GROUPS,
    SELECT_HYPOTHESES,
    SELECT_FACTORS,
    SELECT_EDITS,
    SELECT_WEIGHTS,
    SELECT_LOGITS
};

enum {
    SELECT_SCORES,
    SELECT_PICKS,
    SELECT_LOG_SUMS,
    SELECT_TOTALS,
    SELECT_OUTPUTS
};

/* The input `sizes`. */
typedef struct select_sizes {
    int64_t hypotheses;
    int64_t groups;
    int64_t k;
} select_sizes;

/* A hypothesis's flags. */
enum {
    PENALIZE_LOGITS = 1,
    GIVE_TOTAL = 2,
    SUBTRACT_TOTAL = 4
};

typedef struct hypothesis_entry {
    int64_t row;
    int64_t edit_end;
    int64_t split;
    int64_t flags;
} hypothesis_entry;

typedef struct factor_entry {
    float score;
    float penalty;
    float temperature;
} factor_entry;

typedef struct edit_entry {
    int64_t first;
    int64_t end;
    int64_t penalizes; /* or else it masks */
} edit_entry;

static inline size_t columns_of(const weft_tensor *logits)
{
    return logits->rank > 0 ? (size_t)logits->dims[logits->rank - 1] : 1;
}

/* For tables in host memory. Once they pass, each row and column that they name exists. */
weft_status check_select_tables(const weft_call *call);

void infer_select(const weft_setup *setup, weft_type *types);
const char *supports_select(const weft_setup *setup);
weft_status reshape_select(weft_call *call);

/* Its `shape_inputs` must hold SELECT_SIZES. */
#define SELECT_OPERATOR                                                                            \
    .domain = "weft", .op = "Select", .last_opset = 1, .max_outputs = SELECT_OUTPUTS,              \
    .supports = supports_select, .infer_types = infer_select

#endif
