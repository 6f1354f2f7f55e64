#include "providers/common/rotary.h"

static weft_status join_halves(const weft_tensor *front, const weft_tensor *back,
                               weft_tensor *joined)
{
    const int32_t last = front->rank - 1;
    bool fits = last >= 0 && front->rank == back->rank;
    for (int32_t axis = 0; fits && axis < last; axis++) {
        fits = front->dims[axis] == back->dims[axis];
    }
    copy_shape(joined, front);
    if (!fits || __builtin_add_overflow(front->dims[last], back->dims[last], &joined->dims[last])) {
        return host->fail(WEFT_ERROR_ARGUMENT, "cannot join %s and %s on the last axis",
                          shown(back).text, shown(front).text);
    }
    return WEFT_OK;
}

weft_status reshape_rotary(weft_call *call)
{
    weft_tensor *out = call->outputs[0];
    TRY(join_halves(call->inputs[ROTARY_FRONT], call->inputs[ROTARY_BACK], out));
    for (size_t i = ROTARY_X; i <= ROTARY_SINES; i++) {
        const weft_tensor before = *out;
        if (!broadcast_axes(out, call->inputs[i], 0)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "cannot broadcast %s with %s",
                              shown(&before).text, shown(call->inputs[i]).text);
        }
    }
    return WEFT_OK;
}

size_t rotary_turn(const weft_call *call)
{
    /* With no `front`, `back` fills the row even if it is one column, which then repeats. */
    const bool has_front = call->inputs[ROTARY_FRONT]->count > 0;
    return (size_t)size_from_back(has_front ? call->inputs[ROTARY_BACK] : call->outputs[0], 1);
}
