/* Operators that make a tensor from a description: ConstantOfShape, Range and OneHot. */
#include <string.h>

#include "providers/common/ops/generate.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

static weft_status run_constant_of_shape(weft_call *call)
{
    fill_tensor(call, call->outputs[0], call->state);
    return WEFT_OK;
}

static weft_status run_range(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const weft_type type = is_floating(out->type) ? WEFT_FLOAT64 : WEFT_INT64;
    const scalar start = load_scalar(type, call->inputs[RANGE_START]->data, out->type);
    const scalar delta = load_scalar(type, call->inputs[RANGE_DELTA]->data, out->type);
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
    {CONSTANT_OF_SHAPE_OPERATOR, .run = run_constant_of_shape},
    {RANGE_OPERATOR, .run = run_range},
    {ONE_HOT_OPERATOR, .run = run_one_hot},
};

weft_status register_generate(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
