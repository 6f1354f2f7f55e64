#include "providers/common/ops/reverse_sequence.h"

const char *supports_reverse_sequence(const weft_setup *setup)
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

weft_status prepare_reverse_sequence(weft_setup *setup)
{
    return keep_attribute(setup, "batch_axis", 1);
}

weft_status reshape_reverse_sequence(weft_call *call)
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
