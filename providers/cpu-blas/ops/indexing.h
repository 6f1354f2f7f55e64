/*
 * What the three Gathers and the Scatters share. Each position of the indices picks one block of
 * `data`, and pairs it with the next block of `picked`: a Gather's output, or a Scatter's updates.
 */
#ifndef CPU_BLAS_OPS_INDEXING_H
#define CPU_BLAS_OPS_INDEXING_H

#include "providers/common/ops/indexing.h"
#include "providers/cpu-blas/ops/walk.h"

enum {
    PICKED,
    DATA,
    INDICES
}; /* the operands of both walks */

typedef struct pick_plan {
    const weft_tensor *data;
    const weft_tensor *indices;
    int32_t first_axis; /* of the data's axes that the indices are for */
    int32_t depth;      /* how many those are */
    tensor_walk positions;
    tensor_walk block;
} pick_plan;

/* Checks every index, and plans the walks. Only `indices` must be dense. */
weft_status plan_picks(pick_plan *picks, const index_rule *indexing, const weft_tensor *data,
                       const weft_tensor *indices, const weft_tensor *picked);

enum {
    PICKS_AT_ONCE = 128
};

/*
 * Finds the blocks that are picked from position `first` of a span of `positions` on, as offsets in
 * elements from the span's DATA. Returns how many: the rest of the span, or PICKS_AT_ONCE.
 */
size_t find_blocks(const pick_plan *picks, const walk_span *span, size_t first, ptrdiff_t *offsets);

/* The `run` of a Gather. */
weft_status gather_by_rule(weft_call *call, const index_rule *indexing);

#endif
