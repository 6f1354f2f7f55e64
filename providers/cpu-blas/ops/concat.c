/* Concat, and Tile, which joins copies of one input. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

enum {
    SHORT_VECTOR = 1024
};

static const char *supports_concat(const weft_setup *setup)
{
    if (host->attribute_int(setup->node, "axis", INT64_MIN) == INT64_MIN) {
        return "it lacks the attribute axis";
    }
    return check_types(setup, "A>A");
}

static weft_status prepare_concat(weft_setup *setup)
{
    return keep_attribute(setup, "axis", 0);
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

static weft_status reshape_concat(weft_call *call)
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

static weft_status reshape_tile(weft_call *call)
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
    {.op = "Concat",
     .first_opset = 4,
     .required_inputs = 1,
     .max_outputs = 1,
     .strided_inputs = WEFT_ALL_INPUTS,
     .supports = supports_concat,
     .prepare = prepare_concat,
     .reshape = reshape_concat,
     .run = run_concat},
    {.op = "Tile",
     .first_opset = 6,
     SIGNATURE("Ai>A"),
     .required_inputs = 2,
     .max_inputs = 2,
     .max_outputs = 1,
     .shape_inputs = WEFT_INPUT(1),
     .strided_inputs = WEFT_INPUT(0),
     .reshape = reshape_tile,
     .run = run_tile},
};

weft_status register_concat(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
