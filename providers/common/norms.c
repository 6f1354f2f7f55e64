#include "providers/common/norms.h"

#include <string.h>

#include "providers/common/products.h"
#include "providers/common/types.h"

/* ---- Softmax and LogSoftmax ---- */

weft_status prepare_softmax(weft_setup *setup)
{
    softmax_state state = {
        .flattens = host->node_opset(setup->node) < 13,
        .takes_log = strcmp(host->node_op(setup->node), "LogSoftmax") == 0,
    };
    state.axis = host->attribute_int(setup->node, "axis", state.flattens ? 1 : -1);
    return keep_state(setup, &state, sizeof(state));
}

weft_status shape_softmax(weft_call *call)
{
    const softmax_state *state = call->state;
    copy_shape(call->outputs[0], call->inputs[0]);
    return check_axis(state->axis, call->inputs[0]->rank);
}

softmax_lines lines_of_softmax(const weft_call *call)
{
    const softmax_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    int32_t axis = from_front(state->axis, in->rank);
    int32_t end = state->flattens ? in->rank : axis + 1;
    return (softmax_lines){count_between(in, 0, axis), count_between(in, axis, end),
                           count_between(in, end, in->rank)};
}

/* ---- LayerNormalization and RMSNormalization ---- */

weft_status prepare_layer_norm(weft_setup *setup)
{
    const layer_norm_state state = {
        .axis = host->attribute_int(setup->node, "axis", -1),
        .epsilon = host->attribute_float(setup->node, "epsilon", 1e-5F),
        .centres = strcmp(host->node_op(setup->node), "LayerNormalization") == 0,
        .may_stretch = host->node_domain(setup->node)[0] != '\0',
    };
    return keep_state(setup, &state, sizeof(state));
}

int32_t first_normalized_axis(const weft_call *call)
{
    return from_front(((const layer_norm_state *)call->state)->axis, call->inputs[0]->rank);
}

bool is_one_row(const weft_call *call, const weft_tensor *factor)
{
    const weft_tensor *in = call->inputs[0];
    const int32_t axes = in->rank - first_normalized_axis(call);
    size_t length = count_between(in, first_normalized_axis(call), in->rank);
    return factor->count == length &&
           count_between(factor, 0, factor->rank > axes ? factor->rank - axes : 0) == 1;
}

static weft_status check_factor(const weft_tensor *factor, const char *name, const weft_tensor *in)
{
    bool fits = factor->rank <= in->rank;
    for (int32_t back = 1; fits && back <= factor->rank; back++) {
        int64_t size = factor->dims[factor->rank - back];
        fits = size == 1 || size == in->dims[in->rank - back];
    }
    if (!fits) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "%s is %s, which does not broadcast to the input, %s", name,
                          shown(factor).text, shown(in).text);
    }
    return WEFT_OK;
}

bool scale_stretches(const weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *scale = call->inputs[1];
    const weft_tensor *bias = bias_of(call);
    return ((const layer_norm_state *)call->state)->may_stretch &&
           first_normalized_axis(call) == in->rank - 1 && in->dims[in->rank - 1] == 1 &&
           scale->rank == 1 && (bias == NULL || (bias->rank == 1 && bias->count == scale->count));
}

weft_status reshape_layer_norm(weft_call *call)
{
    const layer_norm_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    if (call->outputs[0] == NULL) {
        return host->fail(WEFT_ERROR_MODEL, "the first output, Y, cannot be left out");
    }
    TRY(check_axis(state->axis, in->rank));
    if (scale_stretches(call)) {
        return reshape_broadcast(call);
    }
    size_t expanded = 0;
    for (size_t i = 1; i < call->input_count && call->inputs[i] != NULL; i++) {
        TRY(check_factor(call->inputs[i], i == 1 ? "the scale" : "the bias", in));
        expanded += !is_one_row(call, call->inputs[i]);
    }
    copy_shape(call->outputs[0], in);
    for (size_t i = 1; i < call->output_count; i++) {
        weft_tensor *moment = call->outputs[i];
        for (int32_t axis = 0; moment != NULL && axis < in->rank; axis++) {
            moment->rank = in->rank;
            moment->dims[axis] = axis < first_normalized_axis(call) ? in->dims[axis] : 1;
        }
    }
    return request_scratch(call, expanded, in->count * element_size(in->type));
}

/* ---- GroupNormalization and InstanceNormalization ---- */

weft_status prepare_group_norm(weft_setup *setup)
{
    group_norm_state state = {.epsilon = host->attribute_float(setup->node, "epsilon", 1e-5F)};
    if (strcmp(host->node_op(setup->node), "GroupNormalization") == 0) {
        state.groups = host->attribute_int(setup->node, "num_groups", 0);
        if (state.groups < 1) {
            return host->fail(WEFT_ERROR_MODEL, "num_groups is %" PRId64 ", but must be at least 1",
                              state.groups);
        }
    }
    return keep_state(setup, &state, sizeof(state));
}

int64_t group_count(const weft_call *call)
{
    const group_norm_state *state = call->state;
    return state->groups > 0 ? state->groups : call->inputs[0]->dims[1];
}

weft_status reshape_group_norm(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank < 2) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the input is %s, but needs a batch and channels",
                          shown(in).text);
    }
    const int64_t groups = group_count(call);
    if (groups > 0 && in->dims[1] % groups != 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the channels of the input, %s, do not divide into %" PRId64 " groups",
                          shown(in).text, groups);
    }
    /* Opset 18 has a value for each group, and opset 21 one for each channel. */
    for (size_t i = 1; i <= 2; i++) {
        const weft_tensor *factor = call->inputs[i];
        if (factor->rank != 1 || (factor->dims[0] != in->dims[1] && factor->dims[0] != groups)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "the %s is %s, but must be [%" PRId64 "]",
                              i == 1 ? "scale" : "bias", shown(factor).text, in->dims[1]);
        }
    }
    copy_shape(call->outputs[0], in);
    return WEFT_OK;
}
