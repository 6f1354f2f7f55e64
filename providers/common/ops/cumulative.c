#include "providers/common/ops/cumulative.h"

#include <string.h>

weft_status prepare_cumulative(weft_setup *setup)
{
    cumulation state = {
        .multiplies = strcmp(host->node_op(setup->node), "CumProd") == 0,
        .exclusive = host->attribute_int(setup->node, "exclusive", 0) != 0,
        .reverse = host->attribute_int(setup->node, "reverse", 0) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

weft_status reshape_cumulative(weft_call *call)
{
    TRY(check_scalar(call->inputs[1], "axis"));
    copy_shape(call->outputs[0], call->inputs[0]);
    return check_axis(integer_at(call->inputs[1], 0), call->inputs[0]->rank);
}
