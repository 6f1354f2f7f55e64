/* CumSum and CumProd. Floats accumulate in float64, as they do in PyTorch. */
#ifndef PROVIDERS_COMMON_OPS_CUMULATIVE_H
#define PROVIDERS_COMMON_OPS_CUMULATIVE_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

typedef struct cumulation {
    bool multiplies;
    bool exclusive;
    bool reverse;
} cumulation;

static inline int32_t cumulative_axis(const weft_call *call)
{
    return from_front(integer_at(call->inputs[1], 0), call->inputs[0]->rank);
}

weft_status prepare_cumulative(weft_setup *setup);
weft_status reshape_cumulative(weft_call *call);

#define CUMULATIVE_OPERATOR(name)                                                                  \
    .op = (name), SIGNATURE("Ni>N"), .required_inputs = 2, .max_inputs = 2, .max_outputs = 1,      \
    .shape_inputs = WEFT_INPUT(1), .prepare = prepare_cumulative

#endif
