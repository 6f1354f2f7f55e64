/* Operators that make a tensor from a description: ConstantOfShape, Range and OneHot. */
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

static const char *supports_constant_of_shape(const weft_setup *setup)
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

static weft_status prepare_constant_of_shape(weft_setup *setup)
{
    const weft_tensor *value = host->attribute_tensor(setup->node, "value");
    if (value == NULL) {
        return keep_state(setup, &(float){0}, sizeof(float));
    }
    return keep_state(setup, value->data, element_size(value->type));
}

static weft_status reshape_constant_of_shape(weft_call *call)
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

static weft_status run_constant_of_shape(weft_call *call)
{
    fill_tensor(call, call->outputs[0], call->state);
    return WEFT_OK;
}

enum {
    START,
    LIMIT,
    DELTA
};

/* Range works in float64 or in int64. */
static weft_type range_type(const weft_call *call)
{
    return is_floating(call->outputs[0]->type) ? WEFT_FLOAT64 : WEFT_INT64;
}

static scalar range_input(const weft_call *call, size_t index)
{
    return load_scalar(range_type(call), call->inputs[index]->data, call->inputs[index]->type);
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

static weft_status reshape_range(weft_call *call)
{
    static const char *const names[] = {"start", "limit", "delta"};
    scalar values[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY(check_scalar(call->inputs[i], names[i]));
        values[i] = range_input(call, i);
    }
    const weft_type type = range_type(call);
    uint64_t length =
        type == WEFT_FLOAT64
            ? floating_range_length(values[START].float64, values[LIMIT].float64,
                                    values[DELTA].float64)
            : integer_range_length(values[START].int64, values[LIMIT].int64, values[DELTA].int64);
    if (length > INT64_MAX) {
        double printed[COUNT_OF(names)];
        convert_elements((strip){printed, WEFT_FLOAT64, 1}, (strip){values, type, 1},
                         COUNT_OF(names));
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "a range from %g to %g in steps of %g is endless or too long",
                          printed[START], printed[LIMIT], printed[DELTA]);
    }
    call->outputs[0]->rank = 1;
    call->outputs[0]->dims[0] = (int64_t)length;
    return WEFT_OK;
}

static weft_status run_range(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const weft_type type = range_type(call);
    const scalar start = range_input(call, START);
    const scalar delta = range_input(call, DELTA);
    chunk values;
    for (size_t done = 0; done < out->count; done += CHUNK) {
        size_t count = at_most(out->count - done, CHUNK);
        for (size_t i = 0; i < count; i++) {
            if (type == WEFT_FLOAT64) {
                values.float64[i] = start.float64 + (double)(done + i) * delta.float64;
            } else {
                values.uint64[i] = start.uint64 + (done + i) * delta.uint64;
            }
        }
        convert_elements(strip_from((strip){out->data, out->type, 1}, done),
                         (strip){&values, type, 1}, count);
    }
    return WEFT_OK;
}

static weft_status prepare_one_hot(weft_setup *setup)
{
    return keep_attribute(setup, "axis", -1);
}

static weft_status reshape_one_hot(weft_call *call)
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
    out->dims[out->rank++] = load_scalar(WEFT_INT64, depth->data, depth->type).int64;
    append_axes(out, indices, axis, indices->rank);
    return WEFT_OK;
}

static weft_status run_one_hot(weft_call *call)
{
    const weft_tensor *indices = call->inputs[0];
    const weft_tensor *values = call->inputs[2];
    const weft_tensor *out = call->outputs[0];
    const int32_t axis = from_front(kept_attribute(call), out->rank);
    const int64_t depth = out->dims[axis];
    const int64_t inner = out->strides[axis];
    fill_tensor(call, out, values->data);

    for (int64_t i = 0; i < (int64_t)indices->count; i++) {
        int64_t index =
            load_scalar(WEFT_INT64, element_at(indices->data, i, indices->type), indices->type)
                .int64;
        index += index < 0 ? depth : 0;
        if (index >= 0 && index < depth) {
            void *place =
                element_at(out->data, (i / inner * depth + index) * inner + i % inner, out->type);
            memcpy(place, element_at(values->data, 1, out->type), element_size(out->type));
        }
    }
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {.op = "ConstantOfShape",
     .required_inputs = 1,
     .max_inputs = 1,
     .max_outputs = 1,
     .shape_inputs = WEFT_INPUT(0),
     .supports = supports_constant_of_shape,
     .prepare = prepare_constant_of_shape,
     .reshape = reshape_constant_of_shape,
     .run = run_constant_of_shape},
    {.op = "Range",
     SIGNATURE("N>N"),
     .required_inputs = 3,
     .max_inputs = 3,
     .max_outputs = 1,
     .shape_inputs = WEFT_ALL_INPUTS,
     .reshape = reshape_range,
     .run = run_range},
    {.op = "OneHot",
     SIGNATURE("nnA>A"),
     .required_inputs = 3,
     .max_inputs = 3,
     .max_outputs = 1,
     .shape_inputs = WEFT_INPUT(1),
     .prepare = prepare_one_hot,
     .reshape = reshape_one_hot,
     .run = run_one_hot},
};

weft_status register_generate(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
