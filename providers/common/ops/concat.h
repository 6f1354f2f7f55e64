/* Concat, whose state is its axis, and Tile. */
#ifndef PROVIDERS_COMMON_OPS_CONCAT_H
#define PROVIDERS_COMMON_OPS_CONCAT_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

const char *supports_concat(const weft_setup *setup);
weft_status prepare_concat(weft_setup *setup);
weft_status reshape_concat(weft_call *call);
weft_status reshape_tile(weft_call *call);

#define CONCAT_OPERATOR                                                                            \
    .op = "Concat", .required_inputs = 1, .max_outputs = 1, .supports = supports_concat,           \
    .prepare = prepare_concat, .reshape = reshape_concat

#define TILE_OPERATOR                                                                              \
    .op = "Tile", .first_opset = 6, SIGNATURE("Ai>A"), .required_inputs = 2, .max_inputs = 2,      \
    .max_outputs = 1, .shape_inputs = WEFT_INPUT(1), .reshape = reshape_tile

#endif
