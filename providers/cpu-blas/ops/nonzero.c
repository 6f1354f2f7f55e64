/* NonZero and Compress, whose output has a position for each true element of a mask. */
#include <string.h>

#include "providers/common/ops/subsets.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/ops.h"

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
    TRY(allocate_coordinates(call, found));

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

static weft_status run_compress(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *condition = call->inputs[1];
    const uint8_t *mask = condition->data;
    weft_tensor *out = call->outputs[0];
    const item_axis items = find_items(in, kept_attribute(call));
    const size_t length = items.count;
    const size_t used = at_most(condition->count, length);
    const size_t found = count_true(mask, used);
    if (used < condition->count && count_true(mask + used, condition->count - used) > 0) {
        return host->fail(WEFT_ERROR_ARGUMENT, TRUE_PAST_THE_END, (int64_t)length);
    }
    TRY(allocate_items(call, 0, kept_attribute(call), found));

    const size_t bytes = items.inner * element_size(in->type);
    const size_t outer_count = out->count > 0 ? items.outer : 0;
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
    {NONZERO_OPERATOR, .reshape = reshape_nonzero, .run = run_nonzero},
    {COMPRESS_OPERATOR, .reshape = reshape_compress, .run = run_compress},
};

weft_status register_nonzero(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
