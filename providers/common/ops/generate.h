/* ConstantOfShape, whose state is its value; Range; and OneHot, whose state is its axis. */
#ifndef PROVIDERS_COMMON_OPS_GENERATE_H
#define PROVIDERS_COMMON_OPS_GENERATE_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

enum {
    RANGE_START,
    RANGE_LIMIT,
    RANGE_DELTA
};

const char *supports_constant_of_shape(const weft_setup *setup);
weft_status prepare_constant_of_shape(weft_setup *setup);
weft_status reshape_constant_of_shape(weft_call *call);
weft_status reshape_range(weft_call *call);
weft_status prepare_one_hot(weft_setup *setup);
weft_status reshape_one_hot(weft_call *call);

#define CONSTANT_OF_SHAPE_OPERATOR                                                                 \
    .op = "ConstantOfShape", .required_inputs = 1, .max_inputs = 1, .max_outputs = 1,              \
    .shape_inputs = WEFT_INPUT(0), .supports = supports_constant_of_shape,                         \
    .prepare = prepare_constant_of_shape, .reshape = reshape_constant_of_shape

/* It works in float64 or in int64. */
#define RANGE_OPERATOR                                                                             \
    .op = "Range", SIGNATURE("N>N"), .required_inputs = 3, .max_inputs = 3, .max_outputs = 1,      \
    .shape_inputs = WEFT_ALL_INPUTS, .reshape = reshape_range

#define ONE_HOT_OPERATOR                                                                           \
    .op = "OneHot", SIGNATURE("nnA>A"), .required_inputs = 3, .max_inputs = 3, .max_outputs = 1,   \
    .shape_inputs = WEFT_INPUT(1), .prepare = prepare_one_hot, .reshape = reshape_one_hot

#endif
