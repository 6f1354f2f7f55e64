/* TopK, ArgMax and ArgMin. Of equal elements the first wins, unless `last_wins`. */
#ifndef PROVIDERS_COMMON_OPS_TOP_K_H
#define PROVIDERS_COMMON_OPS_TOP_K_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

typedef struct selection {
    int64_t axis;
    int64_t k; /* unless it is an input */
    bool smallest;
    bool nan_wins;  /* as in numpy's argmin; otherwise NaN is the largest number */
    bool last_wins; /* among equals */
    bool keep_dims;
} selection;

static inline int64_t k_of(const weft_call *call)
{
    const selection *state = (const selection *)call->state;
    return call->inputs[1] != NULL ? integer_at(call->inputs[1], 0) : state->k;
}

const char *supports_top_k(const weft_setup *setup);
weft_status prepare_top_k(weft_setup *setup);
weft_status reshape_top_k(weft_call *call);
weft_status prepare_arg(weft_setup *setup);
weft_status reshape_arg(weft_call *call);

/* Either output may be NULL. */
#define TOP_K_OPERATOR                                                                             \
    .op = "TopK", .required_inputs = 1, .max_inputs = 2, .max_outputs = 2,                         \
    .shape_inputs = WEFT_INPUT(1), .supports = supports_top_k, .prepare = prepare_top_k

#define ARG_OPERATOR(name)                                                                         \
    .op = (name), SIGNATURE("R>l"), .required_inputs = 1, .max_inputs = 1, .max_outputs = 1,       \
    .prepare = prepare_arg

#endif
