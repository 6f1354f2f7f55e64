/* The Gathers, whose state is an index_rule, and the Scatters, whose updates apply in order. */
#ifndef PROVIDERS_COMMON_OPS_INDEXING_H
#define PROVIDERS_COMMON_OPS_INDEXING_H

#include "providers/common/ops/operation.h"
#include "providers/common/shape.h"
#include "providers/common/types.h"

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

/* Each position on the leading axes of what is picked names one block of the data. */
typedef struct pick_axes {
    indexing_kind kind;
    int32_t first;      /* of the data's axes that the indices are for */
    int32_t depth;      /* how many those are */
    int32_t block_rank; /* the last axes of the data, and of what is picked */
} pick_axes;

pick_axes find_pick_axes(const index_rule *indexing, const weft_tensor *data,
                         const weft_tensor *indices);

/* How far the data, and the indices, move with a step on one of those leading axes. */
static inline int64_t data_step(const pick_axes *axes, const weft_tensor *data, int32_t axis)
{
    bool moves = axes->kind == INDEX_ELEMENTS ? axis != axes->first : axis < axes->first;
    return moves ? data->strides[axis] : 0;
}

static inline int64_t index_step(const pick_axes *axes, const weft_tensor *indices, int32_t axis)
{
    int32_t own = axes->kind == INDEX_SLICES ? axis - axes->first : axis;
    return own >= 0 && axes->depth > 0 ? indices->strides[own] : 0;
}

/* Takes the index, its position and the axis. The provider adds what it knows of the shape. */
#define BAD_INDEX                                                                                  \
    "index %" PRId64 " (element %" PRId64 " of the indices) is out of range for axis %" PRId64

typedef struct scatter {
    index_rule indexing;
    operation combine; /* of what is there and the update; OP_COPY to overwrite */
} scatter;

const char *supports_gather(const weft_setup *setup);
weft_status prepare_gather(weft_setup *setup);
weft_status reshape_gather(weft_call *call);
const char *supports_scatter(const weft_setup *setup);
weft_status prepare_scatter(weft_setup *setup);
weft_status reshape_scatter(weft_call *call);

#define GATHER_OPERATOR(name, how)                                                                 \
    .op = (name), .data = &(const index_rule){.kind = (how)}, .required_inputs = 2,                \
    .max_inputs = 2, .max_outputs = 1, .supports = supports_gather, .prepare = prepare_gather,     \
    .reshape = reshape_gather

#define SCATTER_OPERATOR(name, how)                                                                \
    .op = (name), .data = &(const index_rule){.kind = (how)}, .required_inputs = 3,                \
    .max_inputs = 3, .max_outputs = 1, .supports = supports_scatter, .prepare = prepare_scatter

#endif
