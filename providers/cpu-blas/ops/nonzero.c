/* NonZero and Compress, whose output has a position for each true element of a mask. */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/ops.h"

#define NO_AXIS INT64_MIN

static size_t count_true(const uint8_t *mask, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += mask[i] != 0;
    }
    return found;
}

static weft_status reshape_nonzero(weft_call *call)
{
    call->outputs[0]->rank = WEFT_UNKNOWN_RANK;
    return request_scratch(call, call->inputs[0]->count, 1);
}

static weft_status run_nonzero(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    uint8_t *mask = call->scratch;
    convert_elements((strip){mask, WEFT_BOOL, 1}, (strip){in->data, in->type, 1}, in->count);
    const size_t found = count_true(mask, in->count);
    out->rank = 2;
    out->dims[0] = in->rank;
    out->dims[1] = (int64_t)found;
    TRY(host->allocate_output(call, 0));

    int64_t *coordinates = out->data;
    int64_t at[WEFT_MAX_RANK] = {0};
    for (size_t i = 0, column = 0; column < found; i++) {
        if (mask[i] != 0) {
            for (int32_t axis = 0; axis < in->rank; axis++) {
                coordinates[(size_t)axis * found + column] = at[axis];
            }
            column++;
        }
        for (int32_t axis = in->rank - 1; axis >= 0 && ++at[axis] == in->dims[axis]; axis--) {
            at[axis] = 0;
        }
    }
    return WEFT_OK;
}

static weft_status prepare_compress(weft_setup *setup)
{
    return keep_attribute(setup, "axis", NO_AXIS);
}

static weft_status reshape_compress(weft_call *call)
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

static weft_status run_compress(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *condition = call->inputs[1];
    const uint8_t *mask = condition->data;
    weft_tensor *out = call->outputs[0];
    int32_t axis = 0;
    if (kept_attribute(call) == NO_AXIS) {
        out->rank = 1;
        out->dims[0] = (int64_t)in->count;
    } else {
        copy_shape(out, in);
        axis = from_front(kept_attribute(call), in->rank);
    }

    const size_t length = (size_t)out->dims[axis];
    const size_t used = at_most(condition->count, length);
    const size_t found = count_true(mask, used);
    if (used < condition->count && count_true(mask + used, condition->count - used) > 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the condition is true past the %zu positions that the input has",
                          length);
    }
    out->dims[axis] = (int64_t)found;
    TRY(host->allocate_output(call, 0));

    const size_t bytes = count_between(out, axis + 1, out->rank) * element_size(in->type);
    const size_t outer_count = out->count > 0 ? count_between(out, 0, axis) : 0;
    char *to = out->data;
    for (size_t outer = 0; outer < outer_count; outer++) {
        for (size_t i = 0; i < used; i++) {
            if (mask[i] != 0) {
                memcpy(to, (const char *)in->data + (outer * length + i) * bytes, bytes);
                to += bytes;
            }
        }
    }
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {.op = "NonZero",
     SIGNATURE("R>l"),
     .required_inputs = 1,
     .max_inputs = 1,
     .max_outputs = 1,
     .reshape = reshape_nonzero,
     .run = run_nonzero},
    {.op = "Compress",
     SIGNATURE("Ab>A"),
     .required_inputs = 2,
     .max_inputs = 2,
     .max_outputs = 1,
     .prepare = prepare_compress,
     .reshape = reshape_compress,
     .run = run_compress},
};

weft_status register_nonzero(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
