#include "providers/common/ops/subsets.h"

weft_status allocate_coordinates(weft_call *call, size_t found)
{
    weft_tensor *out = call->outputs[0];
    out->rank = 2;
    out->dims[0] = call->inputs[0]->rank;
    out->dims[1] = (int64_t)found;
    return host->allocate_output(call, 0);
}

item_axis find_items(const weft_tensor *tensor, int64_t axis)
{
    if (axis == NO_AXIS) {
        return (item_axis){1, tensor->count, 1};
    }
    int32_t own = from_front(axis, tensor->rank);
    size_t outer = tensor->count > 0 ? count_between(tensor, 0, own) : 0;
    return (item_axis){outer, (size_t)tensor->dims[own],
                       count_between(tensor, own + 1, tensor->rank)};
}

weft_status allocate_items(weft_call *call, size_t output, int64_t axis, size_t count)
{
    weft_tensor *out = call->outputs[output];
    if (out == NULL) {
        return WEFT_OK;
    }
    out->rank = 1;
    if (axis != NO_AXIS) {
        copy_shape(out, call->inputs[0]);
    }
    out->dims[axis != NO_AXIS ? from_front(axis, out->rank) : 0] = (int64_t)count;
    return host->allocate_output(call, output);
}

weft_status prepare_compress(weft_setup *setup)
{
    return keep_attribute(setup, "axis", NO_AXIS);
}

weft_status reshape_compress(weft_call *call)
{
    if (kept_attribute(call) != NO_AXIS) {
        TRY(check_axis(kept_attribute(call), call->inputs[0]->rank));
    }
    if (call->inputs[1]->rank != 1) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the condition has shape %s, but must have rank 1",
                          shown(call->inputs[1]).text);
    }
    call->outputs[0]->rank = WEFT_UNKNOWN_RANK;
    return WEFT_OK;
}

weft_status allocate_unique(weft_call *call, size_t count, size_t distinct)
{
    const unique_state *state = call->state;
    TRY(allocate_items(call, UNIQUE_VALUES, state->axis, distinct));
    TRY(allocate_items(call, UNIQUE_FIRSTS, NO_AXIS, distinct));
    TRY(allocate_items(call, UNIQUE_INVERSE, NO_AXIS, count));
    return allocate_items(call, UNIQUE_COUNTS, NO_AXIS, distinct);
}

weft_status prepare_unique(weft_setup *setup)
{
    unique_state state = {
        .axis = host->attribute_int(setup->node, "axis", NO_AXIS),
        .sorted = host->attribute_int(setup->node, "sorted", 1) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

weft_status reshape_unique(weft_call *call)
{
    const unique_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    if (state->axis != NO_AXIS) {
        TRY(check_axis(state->axis, in->rank));
    }
    for (size_t i = 0; i < UNIQUE_OUTPUTS; i++) {
        if (call->outputs[i] != NULL) {
            call->outputs[i]->rank = WEFT_UNKNOWN_RANK;
        }
    }
    return WEFT_OK;
}
