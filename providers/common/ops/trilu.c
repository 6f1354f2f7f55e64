#include "providers/common/ops/trilu.h"

weft_status prepare_trilu(weft_setup *setup)
{
    return keep_attribute(setup, "upper", 1);
}

weft_status reshape_trilu(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank < 2) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input has shape %s, but must have rank 2 or more", shown(in).text);
    }
    copy_shape(call->outputs[0], in);
    return call->inputs[1] != NULL ? check_scalar(call->inputs[1], "k") : WEFT_OK;
}

int64_t trilu_diagonal(const weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const int64_t k = call->inputs[1] != NULL ? integer_at(call->inputs[1], 0) : 0;
    return clamp(k, -in->dims[in->rank - 2], in->dims[in->rank - 1]);
}
