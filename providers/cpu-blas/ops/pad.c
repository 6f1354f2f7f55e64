/*
 * Pad. Negative pads crop first. What is left is copied to the middle of the output, and the
 * borders then grow from it one axis at a time.
 */
#include "providers/common/ops/pad.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

/*
 * Fills `width` positions on `axis`, outward from position 0 of `edge` in the direction of its
 * stride. The `kept` positions that end there are the input's.
 */
static void grow_border(const weft_call *call, weft_tensor edge, int32_t axis, int64_t width,
                        int64_t kept, const void *value)
{
    const pad_state *state = call->state;
    pad_mode mode = state->mode != PAD_CONSTANT && kept == 1 ? PAD_EDGE : state->mode;
    int64_t period = mode == PAD_REFLECT ? kept - 1 : (mode == PAD_WRAP ? kept : width);
    while (width > 0) {
        int64_t count = width < period ? width : period;
        weft_tensor to = edge;
        narrow_view(&to, axis, 1, count);
        weft_tensor from = edge;
        if (mode == PAD_CONSTANT) {
            from.rank = 0;
            from.data = (void *)value;
        } else if (mode == PAD_EDGE) {
            from.dims[axis] = 1;
        } else if (mode == PAD_REFLECT) {
            from.strides[axis] = -from.strides[axis];
            narrow_view(&from, axis, 1, count);
        } else {
            narrow_view(&from, axis, 1 - kept, count);
        }
        copy_tensor(call, &to, &from);
        narrow_view(&edge, axis, count, 1);
        width -= count;
    }
}

static weft_status run_pad(weft_call *call)
{
    const pad_state *state = call->state;
    const weft_tensor *out = call->outputs[0];
    scalar attribute[2] = {{.uint64 = 0}, {.uint64 = 0}}; /* a zero of any type */
    if (call->inputs[PAD_WIDTHS] == NULL && wide_type(out->type) != WEFT_UNDEFINED) {
        attribute[0] = scalar_of(out->type, state->value);
    }
    const void *value = call->inputs[PAD_VALUE] != NULL ? call->inputs[PAD_VALUE]->data : attribute;
    axis_margin margins[WEFT_MAX_RANK] = {0};
    TRY(read_margins(call, margins));
    for (int32_t axis = 0; axis < out->rank; axis++) {
        if (margins[axis].kept == 0) {
            fill_tensor(call, out, value);
            return WEFT_OK;
        }
    }

    weft_tensor from = *call->inputs[0];
    weft_tensor filled = *out;
    for (int32_t axis = 0; axis < out->rank; axis++) {
        narrow_view(&from, axis, margins[axis].cropped, margins[axis].kept);
        narrow_view(&filled, axis, margins[axis].before, margins[axis].kept);
    }
    copy_tensor(call, &filled, &from);

    for (int32_t axis = out->rank - 1; axis >= 0; axis--) {
        const axis_margin *margin = &margins[axis];
        if (margin->size == margin->kept) {
            continue;
        }
        weft_tensor edge = filled;
        edge.strides[axis] = -edge.strides[axis];
        grow_border(call, edge, axis, margin->before, margin->kept, value);
        edge = filled;
        narrow_view(&edge, axis, margin->kept - 1, 1);
        grow_border(call, edge, axis, margin->size - margin->before - margin->kept, margin->kept,
                    value);
        narrow_view(&filled, axis, -margin->before, margin->size);
    }
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {PAD_OPERATOR, .strided_inputs = WEFT_INPUT(0), .reshape = reshape_pad, .run = run_pad},
};

weft_status register_pad(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
