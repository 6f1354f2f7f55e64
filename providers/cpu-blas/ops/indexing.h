/*
 * What the three Gathers and the Scatters share. Each position of the indices picks one block of
 * `data`, and pairs it with the next block of `picked`: a Gather's output, or a Scatter's updates.
 */
#ifndef CPU_BLAS_OPS_INDEXING_H
#define CPU_BLAS_OPS_INDEXING_H

#include "providers/cpu-blas/ops/walk.h"

typedef enum indexing_kind {
    INDEX_SLICES,   /* Gather */
    INDEX_ELEMENTS, /* GatherElements and ScatterElements */
    INDEX_TUPLES,   /* GatherND and ScatterND */
} indexing_kind;

typedef struct index_rule {
    indexing_kind kind;
    int64_t axis; /* for tuples, the number of batch axes */
} index_rule;

/* Checks the shapes of the data and the indices, and gives the shape of what they pick. */
weft_status picked_shape(const index_rule *indexing, const weft_tensor *data,
                         const weft_tensor *indices, weft_tensor *picked);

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

/* The block of the data that is picked at a position of a span of `positions`. */
static inline void *picked_block(const pick_plan *picks, const walk_span *span, size_t position)
{
    const weft_tensor *data = picks->data;
    const ptrdiff_t first = (ptrdiff_t)position * span->steps[INDICES];
    ptrdiff_t offset = (ptrdiff_t)position * span->steps[DATA];
    for (int32_t i = 0; i < picks->depth; i++) {
        int32_t axis = picks->first_axis + i;
        int64_t index = picks->indices->type == WEFT_INT32
                            ? ((const int32_t *)span->data[INDICES])[first + i]
                            : ((const int64_t *)span->data[INDICES])[first + i];
        offset += (index < 0 ? index + data->dims[axis] : index) * data->strides[axis];
    }
    return element_at(span->data[DATA], offset, data->type);
}

#endif
