#include "providers/common/ops/generate.h"

#include <math.h>

#include "providers/common/ops/single_value.h"

const char *supports_constant_of_shape(const weft_setup *setup)
{
    const weft_tensor *value = host->attribute_tensor(setup->node, "value");
    if (value != NULL && value->count != 1) {
        return host->reason("value has shape %s, but must be a single value", shown(value).text);
    }
    weft_type type = host->output_type(setup->node, 0);
    if (type == WEFT_STRING || (value == NULL && type != WEFT_FLOAT32)) {
        return host->reason("a value of type %s is not supported", host->type_name(type));
    }
    return check_types(setup, "i>a");
}

weft_status prepare_constant_of_shape(weft_setup *setup)
{
    const weft_tensor *value = host->attribute_tensor(setup->node, "value");
    if (value == NULL) {
        return keep_state(setup, &(float){0}, sizeof(float));
    }
    return keep_state(setup, value->data, element_size(value->type));
}

weft_status reshape_constant_of_shape(weft_call *call)
{
    const weft_tensor *shape = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    TRY(check_result_rank(shape->count));
    out->rank = (int32_t)shape->count;
    for (size_t axis = 0; axis < shape->count; axis++) {
        out->dims[axis] = integer_at(shape, axis);
    }
    return WEFT_OK;
}

/* UINT64_MAX if there is no end to it. */
static uint64_t floating_range_length(double start, double limit, double delta)
{
    double length = ceil((limit - start) / delta);
    if (delta == 0 || !(length < 0x1p63)) {
        return UINT64_MAX;
    }
    return length > 0 ? (uint64_t)length : 0;
}

static uint64_t integer_range_length(int64_t start, int64_t limit, int64_t delta)
{
    if (delta > 0 && limit > start) {
        return ((uint64_t)limit - (uint64_t)start - 1) / (uint64_t)delta + 1;
    }
    if (delta < 0 && limit < start) {
        return ((uint64_t)start - (uint64_t)limit - 1) / -(uint64_t)delta + 1;
    }
    return delta == 0 ? UINT64_MAX : 0;
}

weft_status reshape_range(weft_call *call)
{
    static const char *const names[] = {"start", "limit", "delta"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY(check_scalar(call->inputs[i], names[i]));
    }
    const weft_tensor *start = call->inputs[RANGE_START];
    const weft_tensor *limit = call->inputs[RANGE_LIMIT];
    const weft_tensor *delta = call->inputs[RANGE_DELTA];
    uint64_t length =
        is_floating(start->type)
            ? floating_range_length(real_value(start), real_value(limit), real_value(delta))
            : integer_range_length(whole_value(start), whole_value(limit), whole_value(delta));
    if (length > INT64_MAX) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "a range from %g to %g in steps of %g is endless or too long",
                          real_value(start), real_value(limit), real_value(delta));
    }
    call->outputs[0]->rank = 1;
    call->outputs[0]->dims[0] = (int64_t)length;
    return WEFT_OK;
}

weft_status prepare_one_hot(weft_setup *setup)
{
    return keep_attribute(setup, "axis", -1);
}

weft_status reshape_one_hot(weft_call *call)
{
    const weft_tensor *indices = call->inputs[0];
    const weft_tensor *depth = call->inputs[1];
    weft_tensor *out = call->outputs[0];
    TRY(check_scalar(depth, "depth"));
    TRY(check_result_rank((size_t)indices->rank + 1));
    TRY(check_axis(kept_attribute(call), indices->rank + 1));
    if (call->inputs[2]->count != 2) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "values has shape %s, but must hold an off and an on value",
                          shown(call->inputs[2]).text);
    }
    int32_t axis = from_front(kept_attribute(call), indices->rank + 1);
    out->rank = 0;
    append_axes(out, indices, 0, axis);
    out->dims[out->rank++] = whole_value(depth);
    append_axes(out, indices, axis, indices->rank);
    return WEFT_OK;
}
