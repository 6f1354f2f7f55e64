/* The operators that normalise lines of a tensor. A _NODE macro begins a row of a kernel table. */
#ifndef PROVIDERS_COMMON_NORMS_H
#define PROVIDERS_COMMON_NORMS_H

#include "providers/common/shape.h"

/* ---- Softmax and LogSoftmax. Before opset 13 they span all axes from `axis` on. ---- */

typedef struct softmax_state {
    int64_t axis;
    bool flattens;
    bool takes_log;
} softmax_state;

/* The input as [outer, length, inner]. */
typedef struct softmax_lines {
    size_t outer;
    size_t length;
    size_t inner;
} softmax_lines;

weft_status prepare_softmax(weft_setup *setup);
weft_status shape_softmax(weft_call *call);
softmax_lines lines_of_softmax(const weft_call *call);

#define SOFTMAX_NODE(name)                                                                         \
    .op = (name), .required_inputs = 1, .max_inputs = 1, .max_outputs = 1,                         \
    .in_place_inputs = WEFT_INPUT(0), .data = "F>F", .prepare = prepare_softmax

/* ---- LayerNormalization and RMSNormalization, over all axes from `axis` on ---- */

typedef struct layer_norm_state {
    int64_t axis;
    float epsilon;
    bool centres;     /* RMSNormalization takes the mean to be 0 */
    bool may_stretch; /* the core's nodes let a scale stretch a last axis of size 1 */
} layer_norm_state;

weft_status prepare_layer_norm(weft_setup *setup);

/* Asks for scratch of the input's size for each scale or bias that is not one row. */
weft_status reshape_layer_norm(weft_call *call);

int32_t first_normalized_axis(const weft_call *call);

/* Whether a scale or bias is one row for all, as it nearly always is. */
bool is_one_row(const weft_call *call, const weft_tensor *factor);

/* Whether each element is a row of its own, whose norm meets the whole of the scale and the bias.
 */
bool scale_stretches(const weft_call *call);

#define LAYER_NORM_NODE(name, inputs, outputs)                                                     \
    .op = (name), .required_inputs = 2, .max_inputs = (inputs), .max_outputs = (outputs),          \
    .in_place_inputs = WEFT_INPUT(0), .data = "F>Ff", .prepare = prepare_layer_norm,               \
    .reshape = reshape_layer_norm

/* ---- GroupNormalization, and InstanceNormalization, in which each channel is a group ---- */

typedef struct group_norm_state {
    int64_t groups; /* 0 for one a channel */
    float epsilon;
} group_norm_state;

weft_status prepare_group_norm(weft_setup *setup);
weft_status reshape_group_norm(weft_call *call);
int64_t group_count(const weft_call *call);

#define GROUP_NORM_NODE(name)                                                                      \
    .op = (name), .required_inputs = 3, .max_inputs = 3, .max_outputs = 1,                         \
    .in_place_inputs = WEFT_INPUT(0), .data = "F>F", .prepare = prepare_group_norm,                \
    .reshape = reshape_group_norm

#endif
