#include "providers/common/ops/pad.h"

#include <string.h>

static weft_status make_margin(axis_margin *margin, const weft_call *call, int32_t axis,
                               int64_t front, int64_t back)
{
    const pad_state *state = call->state;
    const int64_t size = call->inputs[0]->dims[axis];
    int64_t growth;
    if (__builtin_add_overflow(front, back, &growth) ||
        __builtin_add_overflow(size, growth, &margin->size) || margin->size < 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "pads %" PRId64 " and %" PRId64
                          " give no valid size for axis %d of shape %s",
                          front, back, axis, shown(call->inputs[0]).text);
    }
    margin->before = front > 0 ? front : 0;
    margin->cropped = front >= 0 ? 0 : (front < -size ? size : -front);
    margin->kept = size - margin->cropped + (back < 0 ? back : 0);
    margin->kept = margin->kept > 0 ? margin->kept : 0;
    if (margin->kept == 0 && margin->size > 0 && state->mode != PAD_CONSTANT) {
        return host->fail(
            WEFT_ERROR_ARGUMENT,
            "this mode of padding needs an element on axis %d, but shape %s keeps none", axis,
            shown(call->inputs[0]).text);
    }
    return WEFT_OK;
}

weft_status read_margins(const weft_call *call, axis_margin *margins)
{
    const pad_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *pads =
        call->inputs[PAD_WIDTHS] != NULL ? call->inputs[PAD_WIDTHS] : &state->pads;
    const weft_tensor *axes = call->inputs[PAD_AXES];
    size_t count = axes != NULL ? axes->count : (size_t)in->rank;
    if (pads->count != 2 * count) {
        return host->fail(WEFT_ERROR_ARGUMENT, "there are %zu pads, but %zu axes need %zu",
                          pads->count, count, 2 * count);
    }
    for (int32_t axis = 0; axis < in->rank; axis++) {
        margins[axis] = (axis_margin){.kept = in->dims[axis], .size = in->dims[axis]};
    }
    for (size_t i = 0; i < count; i++) {
        int64_t named = axes != NULL ? integer_at(axes, i) : (int64_t)i;
        TRY(check_axis(named, in->rank));
        int32_t axis = from_front(named, in->rank);
        TRY(make_margin(&margins[axis], call, axis, integer_at(pads, i),
                        integer_at(pads, count + i)));
    }
    return WEFT_OK;
}

weft_status reshape_pad(weft_call *call)
{
    axis_margin margins[WEFT_MAX_RANK] = {0};
    TRY(read_margins(call, margins));
    weft_tensor *out = call->outputs[0];
    out->rank = call->inputs[0]->rank;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        out->dims[axis] = margins[axis].size;
    }
    return call->inputs[PAD_VALUE] != NULL ? check_scalar(call->inputs[PAD_VALUE], "constant_value")
                                           : WEFT_OK;
}

/* PAD_MODES if the node names none of them. */
static pad_mode mode_of(const weft_node *node)
{
    const size_t choice = attribute_choice(node, "mode", "constant|edge|reflect|wrap");
    return choice != NO_CHOICE ? (pad_mode)choice : PAD_MODES;
}

const char *supports_pad(const weft_setup *setup)
{
    if (mode_of(setup->node) == PAD_MODES) {
        return host->reason("mode is \"%s\", but must be constant, edge, reflect or wrap",
                            host->attribute_string(setup->node, "mode", ""));
    }
    return check_types(setup, host->node_opset(setup->node) < 11 ? "RiRi>R" : "AiAi>A");
}

weft_status prepare_pad(weft_setup *setup)
{
    weft_node *node = setup->node;
    pad_state state = {.mode = mode_of(node), .pads = {.type = WEFT_INT64}};
    if (host->node_opset(node) < 11) {
        state.value = host->attribute_float(node, "value", 0);
        const int64_t *pads = host->attribute_ints(node, "pads", &state.pads.count);
        if (state.pads.count > 0) {
            state.pads.data = host->node_memory(node, state.pads.count, sizeof *pads);
            if (state.pads.data == NULL) {
                return WEFT_ERROR_MEMORY;
            }
            memcpy(state.pads.data, pads, state.pads.count * sizeof *pads);
        }
    }
    return keep_state(setup, &state, sizeof state);
}
