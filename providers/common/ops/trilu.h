/* Trilu, whose state is the attribute `upper`. */
#ifndef PROVIDERS_COMMON_OPS_TRILU_H
#define PROVIDERS_COMMON_OPS_TRILU_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

static inline int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : (value > highest ? highest : value);
}

/* k, brought within the sizes of the matrices. */
int64_t trilu_diagonal(const weft_call *call);

weft_status prepare_trilu(weft_setup *setup);
weft_status reshape_trilu(weft_call *call);

#define TRILU_OPERATOR                                                                             \
    .op = "Trilu", SIGNATURE("Ai>A"), .required_inputs = 1, .max_inputs = 2, .max_outputs = 1,     \
    .shape_inputs = WEFT_INPUT(1), .prepare = prepare_trilu, .reshape = reshape_trilu

#endif
