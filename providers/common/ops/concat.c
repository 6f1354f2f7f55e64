#include "providers/common/ops/concat.h"

const char *supports_concat(const weft_setup *setup)
{
    if (host->node_opset(setup->node) >= 4 &&
        host->attribute_int(setup->node, "axis", INT64_MIN) == INT64_MIN) {
        return "it lacks the attribute axis";
    }
    return check_types(setup, "A>A");
}

weft_status prepare_concat(weft_setup *setup)
{
    return keep_attribute(setup, "axis", 1);
}

static bool joins(const weft_tensor *first, const weft_tensor *next, int32_t axis)
{
    bool fits = first->rank == next->rank;
    for (int32_t other = 0; fits && other < first->rank; other++) {
        fits = other == axis || first->dims[other] == next->dims[other];
    }
    return fits;
}

/* PyTorch and ONNX Runtime let an input that adds nothing have any other sizes, and exports do. */
static bool adds_nothing(const weft_tensor *in, int32_t axis)
{
    return in->count == 0 && (in->rank == 1 || (axis < in->rank && in->dims[axis] == 0));
}

weft_status reshape_concat(weft_call *call)
{
    const weft_tensor *pattern = call->inputs[0];
    for (size_t i = 1; pattern->count == 0 && i < call->input_count; i++) {
        pattern = call->inputs[i]->count > 0 ? call->inputs[i] : pattern;
    }
    TRY(check_axis(kept_attribute(call), pattern->rank));
    const int32_t axis = from_front(kept_attribute(call), pattern->rank);

    int64_t total = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const weft_tensor *in = call->inputs[i];
        if (joins(pattern, in, axis)) {
            if (__builtin_add_overflow(total, in->dims[axis], &total)) {
                return host->fail(WEFT_ERROR_ARGUMENT, "the result is too large on axis %d", axis);
            }
        } else if (pattern->count == 0 || !adds_nothing(in, axis)) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "shapes %s and %s (input %zu) may differ only on axis %d",
                              shown(pattern).text, shown(in).text, i, axis);
        }
    }
    copy_shape(call->outputs[0], pattern);
    call->outputs[0]->dims[axis] = total;
    return WEFT_OK;
}

weft_status reshape_tile(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *repeats = call->inputs[1];
    weft_tensor *out = call->outputs[0];
    if (repeats->count != (size_t)in->rank) {
        return host->fail(WEFT_ERROR_ARGUMENT, "there are %zu repeats, but the input has rank %d",
                          repeats->count, in->rank);
    }
    out->rank = in->rank;
    for (int32_t axis = 0; axis < in->rank; axis++) {
        int64_t times = integer_at(repeats, (size_t)axis);
        if (times < 0 || __builtin_mul_overflow(in->dims[axis], times, &out->dims[axis])) {
            return host->fail(WEFT_ERROR_ARGUMENT, "repeats[%d] is %" PRId64 ", which is %s", axis,
                              times, times < 0 ? "negative" : "too large");
        }
    }
    return WEFT_OK;
}
