/*
 * Model-local functions. Each call gets a copy of the body, as a graph that sees no outer names and
 * in which the call's attributes stand in for the references to them.
 */
#include <string.h>

#include "core/base/error.h"
#include "core/model/limits.h"
#include "core/model/reader.h"

/* A function that is called once may still be most of a file, and its packed tensors unpack. */
#define COPIES_OF_FILE 4

static const char *function_key(model_reader *reader, const char *domain, const char *name,
                                const char *overload)
{
    return region_format(&reader->stored->memory, "%s\n%s\n%s", plain_domain(domain),
                         text_or_empty(name), text_or_empty(overload));
}

weft_status list_functions(model_reader *reader)
{
    const Onnx__ModelProto *tree = reader->stored->tree;
    for (size_t i = 0; i < tree->n_functions; i++) {
        Onnx__FunctionProto *each = tree->functions[i];
        const char *key = function_key(reader, each->domain, each->name, each->overload);
        if (key == NULL) {
            return OUT_OF_MEMORY;
        }
        if (table_get(&reader->whole->functions, key, strlen(key)) != NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "the function \"%s\" is defined twice",
                             text_or_empty(each->name));
        }
        TRY(table_put(&reader->whole->functions, key, strlen(key), each));
    }
    return WEFT_OK;
}

/* ---- A body's nodes, as one call has them ---- */

/* A few kilobytes of functions that call each other can stand for any number of bytes. */
weft_status count_copied(model_reader *reader, size_t bytes)
{
    size_t most = MOST_GROWTH_BYTES + COPIES_OF_FILE * reader->stored->size;
    reader->whole->copied_bytes += reader->call != NULL ? bytes : 0;
    return reader->whole->copied_bytes <= most
               ? WEFT_OK
               : weft_fail(WEFT_ERROR_UNSUPPORTED,
                           "the calls of functions come to more than %zu MB", most >> 20);
}

/* Appends it to `bound`, unless it refers to one that has neither a value nor a default. */
static weft_status bind_attribute(model_reader *reader, Onnx__AttributeProto *own,
                                  Onnx__NodeProto *bound)
{
    const char *reference = text_or_empty(own->ref_attr_name);
    if (reference[0] != '\0') {
        const Onnx__AttributeProto *given = table_get(&reader->given, reference, strlen(reference));
        if (given == NULL) {
            return WEFT_OK;
        }
        if (given->g != NULL) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED,
                             "attribute \"%s\" passes a graph to a function, which is not "
                             "supported; onnx.inliner can remove the function",
                             reference);
        }
        TRY(count_copied(reader, protobuf_c_message_get_packed_size(&given->base)));
        char *name = own->name;
        own = region_copy(&reader->stored->memory, given, 1, sizeof *given);
        if (own == NULL) {
            return OUT_OF_MEMORY;
        }
        own->name = name;
    }
    bound->attribute[bound->n_attribute++] = own;
    return WEFT_OK;
}

weft_status bind_to_call(model_reader *reader, const Onnx__NodeProto **proto)
{
    if (reader->call == NULL) {
        return WEFT_OK;
    }
    TRY(count_copied(reader, reader->prefix_bytes + (*proto)->n_input * 2 * sizeof(value *)));
    region *memory = &reader->stored->memory;
    const Onnx__NodeProto *own = *proto;
    Onnx__NodeProto *bound = region_copy(memory, own, 1, sizeof *own);
    char **inputs = region_new(memory, own->n_input, sizeof(char *));
    Onnx__AttributeProto **attributes =
        region_new(memory, own->n_attribute, sizeof(Onnx__AttributeProto *));
    if (bound == NULL || inputs == NULL || attributes == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < own->n_input; i++) {
        bool is_left_out =
            table_get(&reader->left_out, own->input[i], strlen(own->input[i])) != NULL;
        inputs[i] = is_left_out ? (char *)"" : own->input[i];
    }
    bound->input = inputs;
    bound->attribute = attributes;
    bound->n_attribute = 0;
    for (size_t i = 0; i < own->n_attribute; i++) {
        TRY(bind_attribute(reader, own->attribute[i], bound));
    }
    *proto = bound;
    return WEFT_OK;
}

/* ---- Calls ---- */

static weft_status list_given(model_reader *reader, Onnx__AttributeProto *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = text_or_empty(list[i]->name);
        TRY(table_put(&reader->given, name, strlen(name), list[i]));
    }
    return WEFT_OK;
}

static weft_status list_arguments(model_reader *reader, const weft_node *node)
{
    const Onnx__FunctionProto *function = reader->function;
    for (size_t i = 0; i < function->n_input; i++) {
        char *name = function->input[i];
        TRY(node_input(node, i) == NULL ? table_put(&reader->left_out, name, strlen(name), name)
                                        : WEFT_OK);
    }
    TRY(list_given(reader, function->attribute_proto, function->n_attribute_proto));
    return list_given(reader, reader->call->attribute, reader->call->n_attribute);
}

/* Ports with no types, for those of `formal` whose place in `actual` is not left out. */
static weft_status list_ports(region *memory, char *const *formal, value *const *actual,
                              size_t count, Onnx__ValueInfoProto ***ports, size_t *port_count)
{
    Onnx__ValueInfoProto *items = region_new(memory, count, sizeof *items);
    *ports = region_new(memory, count, sizeof(Onnx__ValueInfoProto *));
    if (items == NULL || *ports == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        if (actual[i] != NULL) {
            items[i].name = formal[i];
            (*ports)[(*port_count)++] = &items[i];
        }
    }
    return WEFT_OK;
}

static weft_status read_body(model_reader *reader, weft_node *node)
{
    const Onnx__FunctionProto *function = reader->function;
    if (node->input_count > function->n_input || node->output_count > function->n_output) {
        return weft_fail(
            WEFT_ERROR_MODEL, "it has %zu inputs and %zu outputs, but its function has %zu and %zu",
            node->input_count, node->output_count, function->n_input, function->n_output);
    }
    TRY(count_copied(reader, protobuf_c_message_get_packed_size(&function->base)));
    TRY(list_arguments(reader, node));
    region *memory = &reader->stored->memory;
    Onnx__GraphProto body = {.n_node = function->n_node, .node = function->node};
    TRY(list_ports(memory, function->input, node->inputs, node->input_count, &body.input,
                   &body.n_input));
    TRY(list_ports(memory, function->output, node->outputs, node->output_count, &body.output,
                   &body.n_output));
    TRY(reader_import(reader, function->opset_import, function->n_opset_import));
    return read_graph(reader, &body, node, &node->function);
}

static weft_status refuse_recursion(const model_reader *reader, const Onnx__FunctionProto *function)
{
    for (; reader != NULL; reader = reader->caller) {
        if (reader->function == function) {
            return weft_fail(WEFT_ERROR_MODEL, "its function calls itself");
        }
    }
    return WEFT_OK;
}

weft_status read_function(model_reader *reader, const Onnx__NodeProto *proto, weft_node *node)
{
    if (reader->stored->tree->n_functions == 0) {
        return WEFT_OK;
    }
    const char *key = function_key(reader, proto->domain, proto->op_type, proto->overload);
    if (key == NULL) {
        return OUT_OF_MEMORY;
    }
    model_reader inner = {
        .stored = reader->stored,
        .target = reader->target,
        .whole = reader->whole,
        .caller = reader,
        .call = proto,
        .function = table_get(&reader->whole->functions, key, strlen(key)),
        .prefix_bytes = reader->prefix_bytes + strlen(node_title(node)) + 1,
    };
    if (inner.function == NULL) {
        return WEFT_OK;
    }
    TRY(refuse_recursion(reader, inner.function));
    weft_status status = read_body(&inner, node);
    reader_free(&inner);
    return status;
}
