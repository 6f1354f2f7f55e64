#include "providers/common/ops/top_k.h"

#include <string.h>

const char *supports_top_k(const weft_setup *setup)
{
    if (host->input_type(setup->node, 1) == WEFT_UNDEFINED &&
        host->attribute_int(setup->node, "k", -1) < 0) {
        return "it lacks k";
    }
    return check_types(setup, "Ni>Nl");
}

weft_status prepare_top_k(weft_setup *setup)
{
    selection state = {
        .axis = host->attribute_int(setup->node, "axis", -1),
        .k = host->attribute_int(setup->node, "k", 0),
        .smallest = host->attribute_int(setup->node, "largest", 1) == 0,
    };
    return keep_state(setup, &state, sizeof state);
}

weft_status reshape_top_k(weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    TRY(check_axis(state->axis, in->rank));
    if (call->inputs[1] != NULL) {
        TRY(check_scalar(call->inputs[1], "k"));
    }
    const int32_t axis = from_front(state->axis, in->rank);
    const int64_t k = k_of(call);
    if (k < 0 || k > in->dims[axis]) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "k is %" PRId64 ", but must be from 0 to %" PRId64
                          " for axis %d of shape %s",
                          k, in->dims[axis], axis, shown(in).text);
    }
    for (size_t i = 0; i < 2; i++) {
        if (call->outputs[i] != NULL) {
            copy_shape(call->outputs[i], in);
            call->outputs[i]->dims[axis] = k;
        }
    }
    return WEFT_OK;
}

weft_status prepare_arg(weft_setup *setup)
{
    selection state = {
        .axis = host->attribute_int(setup->node, "axis", 0),
        .smallest = strcmp(host->node_op(setup->node), "ArgMin") == 0,
        .nan_wins = true,
        .last_wins = host->attribute_int(setup->node, "select_last_index", 0) != 0,
        .keep_dims = host->attribute_int(setup->node, "keepdims", 1) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

weft_status reshape_arg(weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    TRY(check_axis(state->axis, in->rank));
    const int32_t axis = from_front(state->axis, in->rank);
    if (in->dims[axis] == 0 &&
        count_between(in, 0, axis) * count_between(in, axis + 1, in->rank) > 0) {
        return host->fail(WEFT_ERROR_ARGUMENT, "axis %d of shape %s has no element to choose", axis,
                          shown(in).text);
    }
    out->rank = 0;
    append_axes(out, in, 0, axis);
    if (state->keep_dims) {
        out->dims[out->rank++] = 1;
    }
    append_axes(out, in, axis + 1, in->rank);
    return WEFT_OK;
}
