/* The Reduce operators. */
#ifndef PROVIDERS_COMMON_OPS_REDUCE_H
#define PROVIDERS_COMMON_OPS_REDUCE_H

#include "providers/common/ops/operation.h"
#include "providers/common/shape.h"
#include "providers/common/types.h"

/* result = after(combine over all x of before(x)). A step that is left out is OP_COPY. */
typedef struct reducer {
    const char *name;
    operation before;
    operation combine;
    operation after;
    bool averages;
    bool centres;    /* works on x less the maximum, so that exp() cannot overflow */
    double identity; /* what no elements combine to */
} reducer;

typedef struct reduce_state {
    const reducer *reduction;
    weft_type type; /* that the arithmetic is in */
    bool keep_dims;
    bool empty_means_none;
    size_t axis_count; /* of the attribute */
    int64_t axes[WEFT_MAX_RANK];
} reduce_state;

/* A bit for each axis to reduce. */
weft_status reduced_axes(const weft_call *call, uint32_t *mask);

weft_status reshape_reduce(weft_call *call);

/* What each result is if the input is empty. */
double result_of_nothing(const reducer *reduction, weft_type type);

enum {
    REDUCE_OPERATORS = 10
};

/* Fills that many kernels, which have the `strided_inputs`, `reshape` and `run` of `pattern`. */
void list_reductions(weft_kernel *kernels, const weft_kernel *pattern);

#endif
