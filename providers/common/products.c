#include "providers/common/products.h"

fused_function read_fused_function(const weft_node *node)
{
    const size_t choice =
        attribute_choice(node, "activation", "|Relu|Sigmoid|Tanh|Gelu|GeluTanh|Swish");
    return choice != NO_CHOICE ? (fused_function)choice : FUSED_NONE;
}

static weft_status cannot_multiply(const weft_tensor *a, const weft_tensor *b, const char *why)
{
    return host->fail(WEFT_ERROR_ARGUMENT, "cannot multiply %s by %s: %s", shown(a).text,
                      shown(b).text, why);
}

weft_status shape_matmul(weft_call *call)
{
    const weft_tensor *a = call->inputs[0];
    const weft_tensor *b = call->inputs[1];
    const weft_tensor *bias = bias_of(call);
    weft_tensor *out = call->outputs[0];
    if (a->rank == 0 || b->rank == 0) {
        return cannot_multiply(a, b, "each needs at least one axis");
    }
    if (a->dims[a->rank - 1] != b->dims[batch_rank(b)]) {
        return cannot_multiply(a, b, "the first needs as many columns as the second has rows");
    }

    out->rank = 0;
    for (int32_t axis = result_batch_rank(a, b) - 1; axis >= 0; axis--) {
        int64_t a_size = batch_size(a, axis);
        int64_t b_size = batch_size(b, axis);
        if (a_size != b_size && a_size != 1 && b_size != 1) {
            return cannot_multiply(a, b, "their leading axes must be equal or 1");
        }
        out->dims[out->rank++] = a_size == 1 ? b_size : a_size;
    }
    if (a->rank > 1) {
        out->dims[out->rank++] = a->dims[a->rank - 2];
    }
    int64_t columns = b->rank > 1 ? b->dims[b->rank - 1] : 1;
    if (b->rank > 1) {
        out->dims[out->rank++] = columns;
    }
    if (bias != NULL && (bias->rank != 1 || bias->dims[0] != columns)) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the bias is %s, but must be [%" PRId64 "]",
                          shown(bias).text, columns);
    }
    return WEFT_OK;
}

static bool broadcasts_to(const weft_tensor *c, const weft_tensor *out)
{
    for (int32_t axis = 0; axis < c->rank && c->rank <= 2; axis++) {
        if (c->dims[axis] != 1 && c->dims[axis] != out->dims[2 - c->rank + axis]) {
            return false;
        }
    }
    return c->rank <= 2;
}

weft_status shape_gemm(weft_call *call, bool transposes_a, bool transposes_b)
{
    const weft_tensor *a = call->inputs[0];
    const weft_tensor *b = call->inputs[1];
    const weft_tensor *c = call->inputs[2];
    weft_tensor *out = call->outputs[0];
    if (a->rank != 2 || b->rank != 2 || a->dims[!transposes_a] != b->dims[transposes_b]) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "cannot multiply %s%s by %s%s: they must be matrices, the first with as "
                          "many columns as the second has rows",
                          shown(a).text, transposes_a ? " transposed" : "", shown(b).text,
                          transposes_b ? " transposed" : "");
    }
    out->rank = 2;
    out->dims[0] = a->dims[transposes_a];
    out->dims[1] = b->dims[!transposes_b];
    if (c != NULL && !broadcasts_to(c, out)) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "C is %s, which does not broadcast to the result, %s", shown(c).text,
                          shown(out).text);
    }
    return WEFT_OK;
}

const char *supports_tied_gather(const weft_setup *setup)
{
    const weft_tensor *weights = host->constant(setup->node, 0);
    int64_t axis = host->attribute_int(setup->node, "axis", 0);
    if (weights == NULL || weights->rank != 2 || weights->type != WEFT_FLOAT32) {
        return "input 0 is not a constant float32 matrix";
    }
    if (host->input_type(setup->node, 1) != WEFT_INT64) {
        return "its indices are not int64";
    }
    return axis == 0 || axis == 1 ? NULL : "its axis is not 0 or 1";
}
