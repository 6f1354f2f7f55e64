/* From a GraphProto to a graph. All names are defined before any is read, so order is free. */
#include <string.h>

#include "core/base/error.h"
#include "core/model/limits.h"
#include "core/model/scope.h"
#include "core/model/signature.h"

/* Before this version of the format, every initializer had to be listed as an input too. */
#define IR_WITH_DEFAULTS 4

static weft_status define_constant(name_scope *scope, const char *name, constant *weights)
{
    value *defined = NULL;
    TRY(scope_define(scope, name, NULL, &defined));
    defined->weights = weights;
    defined->type = weights->tensor.type;
    return WEFT_OK;
}

static weft_status read_initializer(name_scope *scope, const Onnx__TensorProto *proto)
{
    constant *weights = NULL;
    TRY(read_tensor(scope->reader, proto, &weights));
    return define_constant(scope, text_or_empty(proto->name), weights);
}

static weft_status read_initializers(name_scope *scope, const Onnx__GraphProto *proto)
{
    if (proto->n_sparse_initializer > 0) {
        const Onnx__TensorProto *values = proto->sparse_initializer[0]->values;
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "initializer \"%s\" is sparse, but only dense tensors are supported",
                         values != NULL ? text_or_empty(values->name) : "");
    }
    for (size_t i = 0; i < proto->n_initializer; i++) {
        TRY(error_context(read_initializer(scope, proto->initializer[i]), "initializer \"%s\"",
                          text_or_empty(proto->initializer[i]->name)));
    }
    return WEFT_OK;
}

static void declare(value *declared, const weft_port *port)
{
    declared->type = port->type;
    declared->is_sequence = port->is_sequence;
    declared->is_optional = port->is_optional;
}

static weft_status make_default(value *input, weft_port *port)
{
    if (port->is_sequence) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "it is declared as a sequence, but its initializer is a tensor");
    }
    if (port->type != WEFT_UNDEFINED && port->type != input->type) {
        return weft_fail(WEFT_ERROR_MODEL, "it is declared as %s, but its initializer is %s",
                         weft_type_name(port->type), weft_type_name(input->type));
    }
    port->type = input->type;
    port->has_default = true;
    input->fallback = input->weights;
    input->weights = NULL;
    return WEFT_OK;
}

/* Appends to the graph's inputs and to `ports`, unless the input is really a constant. */
static weft_status read_input(name_scope *scope, const Onnx__ValueInfoProto *proto,
                              const weft_port **ports)
{
    model *target = scope->reader->target;
    graph *body = scope->body;
    bool top = body->holder == NULL;
    value *input = scope_own(scope, text_or_empty(proto->name));
    bool initialized = input != NULL && input->weights != NULL;
    if (initialized && (!top || target->signature.ir_version < IR_WITH_DEFAULTS)) {
        return WEFT_OK;
    }

    weft_port *port = NULL;
    TRY(port_read(&target->memory, proto->name, proto->type, &port));
    TRY(initialized ? make_default(input, port) : scope_define(scope, port->name, NULL, &input));
    if (top && port->type == WEFT_UNDEFINED) {
        return weft_fail(WEFT_ERROR_MODEL, "it has no element type");
    }
    declare(input, port);
    input->is_declared_vector = port->rank == 1;
    ports[body->input_count] = port;
    body->inputs[body->input_count++] = input;
    return WEFT_OK;
}

static weft_status read_inputs(name_scope *scope, const Onnx__GraphProto *proto)
{
    model *target = scope->reader->target;
    graph *body = scope->body;
    const weft_port **ports = region_new(&target->memory, proto->n_input, sizeof(weft_port *));
    body->inputs = region_new(&target->memory, proto->n_input, sizeof(value *));
    if (ports == NULL || body->inputs == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < proto->n_input; i++) {
        TRY(error_context(read_input(scope, proto->input[i], ports), "input \"%s\"",
                          text_or_empty(proto->input[i]->name)));
    }
    if (body->holder == NULL) {
        target->signature.input_count = body->input_count;
        target->signature.inputs = ports;
    }
    return WEFT_OK;
}

static size_t count_to_last_named(char *const *names, size_t count)
{
    while (count > 0 && names[count - 1][0] == '\0') {
        count--;
    }
    return count;
}

static weft_status define_constant_node(name_scope *scope, const Onnx__NodeProto *proto)
{
    if (proto->n_output != 1) {
        return weft_fail(WEFT_ERROR_MODEL, "it has %zu outputs, but must have 1", proto->n_output);
    }
    constant *weights = NULL;
    TRY(read_constant_node(scope->reader, proto, &weights));
    return define_constant(scope, proto->output[0], weights);
}

/* Makes the node and its outputs. */
static weft_status declare_node(name_scope *scope, const Onnx__NodeProto *proto)
{
    TRY(bind_to_call(scope->reader, &proto));
    model *target = scope->reader->target;
    const char *op = text_or_empty(proto->op_type);
    if (op[0] == '\0') {
        return weft_fail(WEFT_ERROR_MODEL, "it names no operator");
    }
    const opset_import *opset = NULL;
    TRY(reader_find_opset(scope->reader, proto->domain, &opset));
    if (opset->domain[0] == '\0' && strcmp(op, "Constant") == 0) {
        return define_constant_node(scope, proto);
    }

    op = region_text(&target->memory, op);
    const char *name = region_text(&target->memory, text_or_empty(proto->name));
    weft_node *node = node_new(target, opset->domain, op, opset->version,
                               count_to_last_named(proto->input, proto->n_input),
                               count_to_last_named(proto->output, proto->n_output));
    if (op == NULL || name == NULL || node == NULL) {
        return OUT_OF_MEMORY;
    }
    node->name = name;
    pending_node *pending = &scope->nodes[scope->node_count++];
    *pending = (pending_node){.proto = proto, .node = node};
    for (size_t i = 0; i < node->output_count; i++) {
        if (proto->output[i][0] != '\0') {
            TRY(scope_define(scope, proto->output[i], pending, &node->outputs[i]));
        }
    }
    return WEFT_OK;
}

static weft_status connect_node(name_scope *scope, const Onnx__NodeProto *proto, weft_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        if (proto->input[i][0] != '\0') {
            TRY(scope_read(scope, proto->input[i], &node->inputs[i]));
        }
    }
    TRY(read_attributes(scope->reader, proto, node));
    return read_function(scope->reader, proto, node);
}

/* Puts the node's label before the message of a failure. */
static weft_status in_node(weft_status status, const Onnx__NodeProto *proto)
{
    if (status == WEFT_OK) {
        return status;
    }
    weft_node node = {.name = text_or_empty(proto->name), .op = text_or_empty(proto->op_type)};
    for (size_t i = 0; node.name[0] == '\0' && i < proto->n_output; i++) {
        node.name = proto->output[i];
    }
    return error_context(status, "%s", node_label(&node).text);
}

static weft_status read_nodes(name_scope *scope, const Onnx__GraphProto *proto)
{
    scope->reader->whole->node_count += proto->n_node;
    if (scope->reader->whole->node_count > MOST_NODES) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the graphs and calls of functions come to more than %d nodes",
                         MOST_NODES);
    }
    scope->nodes = region_new(&scope->reader->stored->memory, proto->n_node, sizeof *scope->nodes);
    if (scope->nodes == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < proto->n_node; i++) {
        TRY(in_node(declare_node(scope, proto->node[i]), proto->node[i]));
    }
    for (size_t i = 0; i < scope->node_count; i++) {
        pending_node *pending = &scope->nodes[i];
        scope->current = pending;
        TRY(in_node(connect_node(scope, pending->proto, pending->node), pending->proto));
    }
    scope->current = NULL;
    return WEFT_OK;
}

/* Declarations go stale, so one never overrules a type that is known. */
static void apply_declared_types(name_scope *scope, Onnx__ValueInfoProto *const *protos,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        value *declared = scope_own(scope, text_or_empty(protos[i]->name));
        weft_port port = declared_type(protos[i]->type);
        if (declared != NULL && declared->type == WEFT_UNDEFINED && port.type != WEFT_UNDEFINED) {
            declare(declared, &port);
        }
    }
}

static weft_status read_output(name_scope *scope, const Onnx__ValueInfoProto *proto,
                               const weft_port **declared, value **output)
{
    weft_port *port = NULL;
    TRY(port_read(&scope->reader->target->memory, proto->name, proto->type, &port));
    *declared = port;
    return scope_read(scope, port->name, output);
}

static weft_status read_outputs(name_scope *scope, const Onnx__GraphProto *proto)
{
    model *target = scope->reader->target;
    graph *body = scope->body;
    const weft_port **ports = region_new(&target->memory, proto->n_output, sizeof(weft_port *));
    body->outputs = region_new(&target->memory, proto->n_output, sizeof(value *));
    if (ports == NULL || body->outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < proto->n_output; i++) {
        TRY(error_context(read_output(scope, proto->output[i], &ports[i], &body->outputs[i]),
                          "output \"%s\"", text_or_empty(proto->output[i]->name)));
    }
    body->output_count = proto->n_output;
    body->declared = ports;
    if (body->holder == NULL) {
        target->signature.output_count = body->output_count;
        target->signature.outputs = ports;
    }
    return WEFT_OK;
}

weft_status read_graph(model_reader *reader, const Onnx__GraphProto *proto, weft_node *holder,
                       graph **result)
{
    if (reader->whole->depth > MOST_NESTING) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "subgraphs and calls of functions are nested more than %d deep",
                         MOST_NESTING);
    }
    *result = region_new(&reader->target->memory, 1, sizeof **result);
    if (*result == NULL) {
        return OUT_OF_MEMORY;
    }
    name_scope scope = {.reader = reader, .body = *result};
    scope.body->holder = holder;
    TRY(read_initializers(&scope, proto));
    TRY(read_inputs(&scope, proto));
    reader->whole->depth++;
    TRY(read_nodes(&scope, proto));
    reader->whole->depth--;
    TRY(read_outputs(&scope, proto));
    apply_declared_types(&scope, proto->output, proto->n_output);
    apply_declared_types(&scope, proto->value_info, proto->n_value_info);
    return scope_close(&scope);
}
