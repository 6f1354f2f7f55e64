/* Clip, whose bounds are attributes before opset 11 and optional inputs from then on. */
#ifndef PROVIDERS_COMMON_OPS_CLIP_H
#define PROVIDERS_COMMON_OPS_CLIP_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

/* The lower and the upper bound, for those that are not inputs. */
void read_clip_bounds(const weft_node *node, double *bounds);

weft_status reshape_clip(weft_call *call);

#define CLIP_OPERATOR                                                                              \
    .op = "Clip", SIGNATURE("N>N"), .required_inputs = 1, .max_inputs = 3, .max_outputs = 1,       \
    .reshape = reshape_clip

#endif
