/*
 * The core's Rotary node: x * cos + Concat(-back, front) * sin, where `front` and `back` are
 * usually views of the two halves of x. Everything broadcasts as in the nodes that it replaces.
 */
#ifndef PROVIDERS_COMMON_ROTARY_H
#define PROVIDERS_COMMON_ROTARY_H

#include "providers/common/stack.h"

enum rotary_input {
    ROTARY_X,
    ROTARY_COSINES,
    ROTARY_SINES,
    ROTARY_FRONT,
    ROTARY_BACK,
    ROTARY_INPUTS
};

weft_status reshape_rotary(weft_call *call);

/* During `run`: the column at which `front` takes over from `back`. */
size_t rotary_turn(const weft_call *call);

#define ROTARY_NODE                                                                                \
    .domain = "weft", .op = "Rotary", .last_opset = 1, .required_inputs = ROTARY_INPUTS,           \
    .max_inputs = ROTARY_INPUTS, .max_outputs = 1, .strided_inputs = WEFT_ALL_INPUTS,              \
    .reshape = reshape_rotary

#endif
