/* ReverseSequence: turns each row of a ragged batch around, and leaves its padding in place. */
#include "providers/common/ops/reverse_sequence.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

/* Frames `first` to `end` of one row, in that order or backwards. */
static weft_tensor frames_of(const weft_tensor *tensor, int32_t batch, int64_t row, int64_t first,
                             int64_t end, bool backwards)
{
    const int32_t time = 1 - batch;
    weft_tensor view = *tensor;
    narrow_view(&view, batch, row, 1);
    narrow_view(&view, time, backwards ? end - 1 : first, end - first);
    view.strides[time] *= backwards ? -1 : 1;
    return view;
}

static weft_status run_reverse_sequence(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const int32_t batch = (int32_t)kept_attribute(call);
    const int64_t frames = in->dims[1 - batch];
    for (int64_t row = 0; row < in->dims[batch]; row++) {
        int64_t length = integer_at(call->inputs[1], (size_t)row);
        if (length < 0 || length > frames) {
            return host->fail(WEFT_ERROR_ARGUMENT, BAD_SEQUENCE_LENGTH, row, length, frames);
        }
        const int64_t bounds[] = {0, length, frames};
        for (size_t part = 0; part < 2; part++) {
            if (bounds[part] < bounds[part + 1]) {
                weft_tensor to = frames_of(call->outputs[0], batch, row, bounds[part],
                                           bounds[part + 1], part == 0);
                weft_tensor from = frames_of(in, batch, row, bounds[part], bounds[part + 1], false);
                copy_tensor(call, &to, &from);
            }
        }
    }
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {REVERSE_SEQUENCE_OPERATOR, .strided_inputs = WEFT_INPUT(0), .run = run_reverse_sequence},
};

weft_status register_reverse_sequence(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
