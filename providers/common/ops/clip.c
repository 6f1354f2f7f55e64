#include "providers/common/ops/clip.h"

#include <float.h>
#include <math.h>

void read_clip_bounds(const weft_node *node, double *bounds)
{
    const bool has_attributes = host->node_opset(node) < 11;
    bounds[0] = has_attributes ? host->attribute_float(node, "min", -FLT_MAX) : -INFINITY;
    bounds[1] = has_attributes ? host->attribute_float(node, "max", FLT_MAX) : INFINITY;
}

weft_status reshape_clip(weft_call *call)
{
    static const char *const names[] = {"min", "max"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY(call->inputs[1 + i] != NULL ? check_scalar(call->inputs[1 + i], names[i]) : WEFT_OK);
    }
    copy_shape(call->outputs[0], call->inputs[0]);
    return WEFT_OK;
}
