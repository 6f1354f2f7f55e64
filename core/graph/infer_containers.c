/* The types of the operators on sequences and optional values. */
#include "core/graph/simplify.h"

#include "core/base/error.h"

static void set_type(value *output, weft_type type, bool is_sequence, bool is_optional)
{
    output->type = type;
    output->is_sequence = is_sequence;
    output->is_optional = is_optional;
}

static weft_status check_items(const weft_node *node, size_t count)
{
    weft_type type = node->inputs[0]->type;
    for (size_t i = 1; i < count && type != WEFT_UNDEFINED; i++) {
        const value *item = node->inputs[i];
        if (item != NULL && item->type != type && item->type != WEFT_UNDEFINED) {
            return weft_fail(WEFT_ERROR_MODEL, "\"%s\" is %s, but the sequence holds %s",
                             item->name, weft_type_name(item->type), weft_type_name(type));
        }
    }
    return WEFT_OK;
}

static weft_status infer_without_input(const weft_node *node, value *output)
{
    if (node_is(node, "SequenceEmpty")) {
        set_type(output, numbered_type(node_int(node, "dtype", WEFT_FLOAT32)), true, false);
    } else if (node_is(node, "Optional")) {
        const attribute *declared = node_attribute(node, "type", ATTRIBUTE_TYPE);
        if (declared == NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "it has neither an input nor a type");
        }
        set_type(output, declared->type->type, declared->type->is_sequence, true);
    }
    return WEFT_OK;
}

weft_status infer_container(weft_node *node)
{
    const value *input = node_input(node, 0);
    value *output = node->output_count > 0 ? node->outputs[0] : NULL;
    if (output == NULL) {
        return WEFT_OK; /* placement refuses it */
    }
    if (node_is(node, "SequenceLength") || node_is(node, "OptionalHasElement")) {
        set_type(output, node_is(node, "SequenceLength") ? WEFT_INT64 : WEFT_BOOL, false, false);
    } else if (input == NULL) {
        return infer_without_input(node, output);
    } else if (node_is(node, "Optional") || node_is(node, "OptionalGetElement")) {
        set_type(output, input->type, input->is_sequence, node_is(node, "Optional"));
    } else {
        bool gives_tensor = node_is(node, "SequenceAt") || node_is(node, "ConcatFromSequence");
        set_type(output, input->type, !gives_tensor, false);
    }
    if (node_is(node, "SequenceInsert") && node->input_count >= 2) {
        return check_items(node, 2);
    }
    return node_is(node, "SequenceConstruct") ? check_items(node, node->input_count) : WEFT_OK;
}
