#include "providers/common/ops/reduce.h"

#include <math.h>

static const reducer reducers[] = {
    {"ReduceMax", .combine = OP_MAX, .identity = -INFINITY},
    {"ReduceMin", .combine = OP_MIN, .identity = INFINITY},
    {"ReduceSum", .combine = OP_ADD},
    {"ReduceProd", .combine = OP_MUL, .identity = 1},
    {"ReduceMean", .combine = OP_ADD, .averages = true},
    {"ReduceSumSquare", OP_SQUARE, .combine = OP_ADD},
    {"ReduceL1", OP_ABS, .combine = OP_ADD},
    {"ReduceL2", OP_SQUARE, OP_ADD, .after = OP_SQRT},
    {"ReduceLogSum", .combine = OP_ADD, .after = OP_LOG},
    {"ReduceLogSumExp", OP_EXP, OP_ADD, OP_LOG, .centres = true},
};

_Static_assert(COUNT_OF(reducers) == REDUCE_OPERATORS, "the header counts the table");

weft_status reduced_axes(const weft_call *call, uint32_t *mask)
{
    const reduce_state *state = call->state;
    const weft_tensor *input = call->inputs[1];
    const int32_t rank = call->inputs[0]->rank;
    size_t count = input != NULL ? input->count : state->axis_count;
    *mask = count == 0 && !state->empty_means_none ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        int64_t axis = input != NULL ? integer_at(input, i) : state->axes[i];
        TRY(check_axis(axis, rank));
        *mask |= 1u << from_front(axis, rank);
    }
    return WEFT_OK;
}

weft_status reshape_reduce(weft_call *call)
{
    const reduce_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    uint32_t mask;
    TRY(reduced_axes(call, &mask));
    out->rank = 0;
    for (int32_t axis = 0; axis < in->rank; axis++) {
        if ((mask >> axis & 1) == 0) {
            out->dims[out->rank++] = in->dims[axis];
        } else if (state->keep_dims) {
            out->dims[out->rank++] = 1;
        }
    }
    return WEFT_OK;
}

double result_of_nothing(const reducer *reduction, weft_type type)
{
    if (reduction->averages) {
        return NAN;
    }
    if (type == WEFT_BOOL) {
        return reduction->identity > 0;
    }
    return reduction->after == OP_LOG ? -INFINITY : reduction->identity;
}

static const char *supports_reduce(const weft_setup *setup)
{
    const reducer *reduction = setup->data;
    size_t axis_count;
    host->attribute_ints(setup->node, "axes", &axis_count);
    if (axis_count > WEFT_MAX_RANK) {
        return host->reason("it names %zu axes, but the limit is %d", axis_count, WEFT_MAX_RANK);
    }
    bool orders = reduction->combine == OP_MIN || reduction->combine == OP_MAX;
    return check_types(setup, orders ? "Ri>R" : "Ni>N");
}

static weft_status prepare_reduce(weft_setup *setup)
{
    const reducer *reduction = setup->data;
    const weft_node *node = setup->node;
    reduce_state state = {
        .reduction = reduction,
        .type = wide_type(host->input_type(node, 0)),
        .keep_dims = host->attribute_int(node, "keepdims", 1) != 0,
        .empty_means_none = host->attribute_int(node, "noop_with_empty_axes", 0) != 0,
    };
    if (reduction->after != OP_COPY && !is_floating(state.type)) {
        state.type = WEFT_FLOAT64;
    }
    const int64_t *axes = host->attribute_ints(node, "axes", &state.axis_count);
    for (size_t i = 0; i < state.axis_count; i++) {
        state.axes[i] = axes[i];
    }
    return keep_state(setup, &state, sizeof state);
}

void list_reductions(weft_kernel *kernels, const weft_kernel *pattern)
{
    for (size_t i = 0; i < REDUCE_OPERATORS; i++) {
        kernels[i] = (weft_kernel){
            .op = reducers[i].name,
            .required_inputs = 1,
            .max_inputs = 2,
            .max_outputs = 1,
            .shape_inputs = WEFT_INPUT(1),
            .strided_inputs = pattern->strided_inputs,
            .data = &reducers[i],
            .supports = supports_reduce,
            .prepare = prepare_reduce,
            .reshape = pattern->reshape,
            .run = pattern->run,
        };
    }
}
