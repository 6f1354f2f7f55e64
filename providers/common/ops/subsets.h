/* NonZero, Compress and Unique, whose outputs get their sizes during the run. */
#ifndef PROVIDERS_COMMON_OPS_SUBSETS_H
#define PROVIDERS_COMMON_OPS_SUBSETS_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

#define NO_AXIS INT64_MIN

/* A dense input as [outer, count, inner], where each position on the middle axis is an item. */
typedef struct item_axis {
    size_t outer;
    size_t count;
    size_t inner;
} item_axis;

/* With NO_AXIS, each element is an item. */
item_axis find_items(const weft_tensor *tensor, int64_t axis);

/* Gives an output, if there is one, the shape of `count` items of input 0, and memory. */
weft_status allocate_items(weft_call *call, size_t output, int64_t axis, size_t count);

/* The same for NonZero's output. */
weft_status allocate_coordinates(weft_call *call, size_t found);

/* Takes the number of items. */
#define TRUE_PAST_THE_END "the condition is true past the %" PRId64 " positions that the input has"

enum {
    UNIQUE_VALUES,
    UNIQUE_FIRSTS,
    UNIQUE_INVERSE,
    UNIQUE_COUNTS,
    UNIQUE_OUTPUTS
};

typedef struct unique_state {
    int64_t axis;
    bool sorted;
} unique_state;

/* All of Unique's outputs, for `count` items of which `distinct` differ. */
weft_status allocate_unique(weft_call *call, size_t count, size_t distinct);

weft_status prepare_compress(weft_setup *setup);
weft_status reshape_compress(weft_call *call);
weft_status prepare_unique(weft_setup *setup);
weft_status reshape_unique(weft_call *call);

#define NONZERO_OPERATOR                                                                           \
    .op = "NonZero", SIGNATURE("R>l"), .required_inputs = 1, .max_inputs = 1, .max_outputs = 1

/* Its state is its axis. */
#define COMPRESS_OPERATOR                                                                          \
    .op = "Compress", SIGNATURE("Ab>A"), .required_inputs = 2, .max_inputs = 2, .max_outputs = 1,  \
    .prepare = prepare_compress

#define UNIQUE_OPERATOR                                                                            \
    .op = "Unique", SIGNATURE("R>Rl"), .required_inputs = 1, .max_inputs = 1,                      \
    .max_outputs = UNIQUE_OUTPUTS, .prepare = prepare_unique

#endif
