/* Concat, and Tile, which joins copies of one input. */
#include "providers/common/ops/concat.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

enum {
    SHORT_VECTOR = 1024
};

static weft_status run_concat(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const int32_t axis = from_front(kept_attribute(call), out->rank);
    int64_t position = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const weft_tensor *in = call->inputs[i];
        if (in->count == 0) {
            continue;
        }
        void *start = element_at(out->data, position * out->strides[axis], out->type);
        position += in->dims[axis];
        if (in->rank == 1 && in->count <= SHORT_VECTOR) {
            copy_elements(start, 1, in->data, in->strides[0], in->count, element_size(in->type));
            continue;
        }
        weft_tensor part = *out;
        part.data = start;
        part.dims[axis] = in->dims[axis];
        copy_tensor(call, &part, in);
    }
    return WEFT_OK;
}

static weft_status run_tile(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    tensor_walk walk;
    walk_start(&walk);
    walk_set(&walk, 0, out);
    walk_set(&walk, 1, in);
    for (int32_t axis = 0; axis < in->rank; axis++) {
        int64_t size = in->dims[axis];
        walk_add(&walk,
                 (walk_axis){(size_t)(out->dims[axis] / size), {size * out->strides[axis], 0}});
        walk_add(&walk, (walk_axis){(size_t)size, {out->strides[axis], in->strides[axis]}});
    }
    copy_walk(call, &walk);
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {CONCAT_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS, .run = run_concat},
    {TILE_OPERATOR, .strided_inputs = WEFT_INPUT(0), .run = run_tile},
};

weft_status register_concat(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
