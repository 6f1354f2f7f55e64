/* ReverseSequence: turns each row of a ragged batch around, and leaves its padding in place. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

static const char *supports_reverse_sequence(const weft_setup *setup)
{
    int64_t batch = host->attribute_int(setup->node, "batch_axis", 1);
    int64_t time = host->attribute_int(setup->node, "time_axis", 0);
    if ((batch != 0 && batch != 1) || time != 1 - batch) {
        return host->reason("batch_axis is %" PRId64 " and time_axis %" PRId64
                            ", but one must be 0 and the other 1",
                            batch, time);
    }
    return check_types(setup, "Ai>A");
}

static weft_status prepare_reverse_sequence(weft_setup *setup)
{
    return keep_attribute(setup, "batch_axis", 1);
}

static weft_status reshape_reverse_sequence(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *lengths = call->inputs[1];
    if (in->rank < 2 || lengths->count != (size_t)in->dims[kept_attribute(call)]) {
        return host->fail(
            WEFT_ERROR_ARGUMENT,
            "sequence_lens has shape %s, but must hold a length for each row on axis %" PRId64
            " of shape %s",
            shown(lengths).text, kept_attribute(call), shown(in).text);
    }
    copy_shape(call->outputs[0], in);
    return WEFT_OK;
}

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
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "sequence_lens[%" PRId64 "] is %" PRId64
                              ", but the input has %" PRId64 " frames",
                              row, length, frames);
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

weft_status register_reverse_sequence(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "ReverseSequence",
        .required_inputs = 2,
        .max_inputs = 2,
        .max_outputs = 1,
        .strided_inputs = WEFT_INPUT(0),
        .supports = supports_reverse_sequence,
        .prepare = prepare_reverse_sequence,
        .reshape = reshape_reverse_sequence,
        .run = run_reverse_sequence,
    };
    return add_kernels(registry, &kernel, 1);
}
