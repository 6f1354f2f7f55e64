/*
 * Model-local functions. Each call gets a copy of the body, as a graph that sees no outer names and
 * in which the call's attributes stand in for the references to them.
 */
#include <string.h>

#include "core/base/error.h"
#include "core/model/reader.h"

/* A few kilobytes of functions that call each other can stand for any number of nodes. */
#define DEEPEST_CALL 32
#define MOST_NODES 500000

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
        if (table_get(&reader->functions->by_key, key, strlen(key)) != NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "the function \"%s\" is defined twice",
                             text_or_empty(each->name));
        }
        TRY(table_put(&reader->functions->by_key, key, strlen(key), each));
    }
    return WEFT_OK;
}

/* ---- A body's nodes, as one call has them ---- */

static const Onnx__AttributeProto *find_attribute(Onnx__AttributeProto *const *list, size_t count,
                                                  const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(text_or_empty(list[i]->name), name) == 0) {
            return list[i];
        }
    }
    return NULL;
}

/* Appends it to `bound`, unless it refers to one that has neither a value nor a default. */
static weft_status bind_attribute(model_reader *reader, Onnx__AttributeProto *own,
                                  Onnx__NodeProto *bound)
{
    const char *reference = text_or_empty(own->ref_attr_name);
    if (reference[0] != '\0') {
        const Onnx__NodeProto *call = reader->call;
        const Onnx__FunctionProto *function = reader->function;
        const Onnx__AttributeProto *given =
            find_attribute(call->attribute, call->n_attribute, reference);
        if (given == NULL) {
            given =
                find_attribute(function->attribute_proto, function->n_attribute_proto, reference);
        }
        if (given == NULL) {
            return WEFT_OK;
        }
        if (given->g != NULL) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED,
                             "attribute \"%s\" passes a graph to a function, which is not "
                             "supported; onnx.inliner can remove the function",
                             reference);
        }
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

static bool gives_input(const Onnx__NodeProto *call, size_t index)
{
    return index < call->n_input && call->input[index][0] != '\0';
}

static bool is_left_out(const model_reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->function->n_input; i++) {
        if (!gives_input(reader->call, i) && strcmp(reader->function->input[i], name) == 0) {
            return true;
        }
    }
    return false;
}

weft_status bind_to_call(model_reader *reader, const Onnx__NodeProto **proto)
{
    if (reader->call == NULL) {
        return WEFT_OK;
    }
    if (++reader->functions->node_count > MOST_NODES) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "the functions come to more than %d nodes",
                         MOST_NODES);
    }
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
        inputs[i] = is_left_out(reader, own->input[i]) ? (char *)"" : own->input[i];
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
    region *memory = &reader->stored->memory;
    Onnx__GraphProto body = {.n_node = function->n_node, .node = function->node};
    TRY(list_ports(memory, function->input, node->inputs, node->input_count, &body.input,
                   &body.n_input));
    TRY(list_ports(memory, function->output, node->outputs, node->output_count, &body.output,
                   &body.n_output));
    TRY(reader_import(reader, function->opset_import, function->n_opset_import));
    return read_graph(reader, &body, node, &node->function);
}

static weft_status check_depth(const model_reader *reader, const Onnx__FunctionProto *function)
{
    size_t depth = 0;
    for (; reader != NULL; reader = reader->caller) {
        if (reader->function == function) {
            return weft_fail(WEFT_ERROR_MODEL, "its function calls itself");
        }
        depth++;
    }
    return depth <= DEEPEST_CALL
               ? WEFT_OK
               : weft_fail(WEFT_ERROR_UNSUPPORTED, "functions are nested more than %d deep",
                           DEEPEST_CALL);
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
        .functions = reader->functions,
        .caller = reader,
        .call = proto,
        .function = table_get(&reader->functions->by_key, key, strlen(key)),
    };
    if (inner.function == NULL) {
        return WEFT_OK;
    }
    TRY(check_depth(reader, inner.function));
    weft_status status = read_body(&inner, node);
    reader_free(&inner);
    return status;
}
