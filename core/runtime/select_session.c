/* A session of one weft.Select node, written as a model so that it takes the way of any other. */
#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/model/document.h"
#include "core/runtime/builtin.h"

#define MOST_MEMBERS 4096
#define CAST_OPSET 13

typedef struct port_row {
    const char *name;
    weft_type type;
} port_row;

static const port_row tables[] = {
    {"sizes", WEFT_INT64},     {"groups", WEFT_INT64}, {"hypotheses", WEFT_INT64},
    {"factors", WEFT_FLOAT32}, {"edits", WEFT_INT64},  {"weights", WEFT_FLOAT32},
};

static const port_row results[] = {
    {"scores", WEFT_FLOAT32},
    {"picks", WEFT_INT64},
    {"log_sums", WEFT_FLOAT32},
    {"totals", WEFT_FLOAT32},
};

/* A graph's inputs or outputs, which are also its node's. */
typedef struct port_list {
    size_t count;
    Onnx__ValueInfoProto **ports;
    char **names;
} port_list;

static weft_status add_port(region *memory, port_row row, port_list *list)
{
    struct {
        Onnx__ValueInfoProto port;
        Onnx__TypeProto type;
        Onnx__TypeProto__Tensor tensor;
    } *made = region_new(memory, 1, sizeof *made);
    if (made == NULL || row.name == NULL) {
        return OUT_OF_MEMORY;
    }
    onnx__value_info_proto__init(&made->port);
    onnx__type_proto__init(&made->type);
    onnx__type_proto__tensor__init(&made->tensor);
    made->tensor.has_elem_type = true;
    made->tensor.elem_type = (int32_t)row.type;
    made->type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    made->type.tensor_type = &made->tensor;
    made->port.name = (char *)row.name;
    made->port.type = &made->type;
    list->names[list->count] = made->port.name;
    list->ports[list->count++] = &made->port;
    return WEFT_OK;
}

static weft_status list_ports(region *memory, const port_row *rows, size_t count, size_t members,
                              const weft_type *types, port_list *list)
{
    list->ports = region_new(memory, count + members, sizeof(Onnx__ValueInfoProto *));
    list->names = region_new(memory, count + members, sizeof(char *));
    if (list->ports == NULL || list->names == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(add_port(memory, rows[i], list));
    }
    for (size_t i = 0; i < members; i++) {
        TRY(add_port(memory, (port_row){region_format(memory, "logits%zu", i), types[i]}, list));
    }
    return WEFT_OK;
}

static weft_status open_graph(region *memory, Onnx__GraphProto *top, const weft_options *options,
                              weft_session **session)
{
    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    opset.domain = (char *)WEFT_DOMAIN;
    opset.has_version = true;
    opset.version = WEFT_OPSET;

    Onnx__OperatorSetIdProto standard = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    standard.has_version = true;
    standard.version = CAST_OPSET;

    Onnx__ModelProto whole = ONNX__MODEL_PROTO__INIT;
    whole.has_ir_version = true;
    whole.ir_version = 8;
    whole.n_opset_import = 2;
    whole.opset_import = (Onnx__OperatorSetIdProto *[]){&opset, &standard};
    whole.graph = top;

    uint8_t *bytes = region_new(memory, onnx__model_proto__get_packed_size(&whole), 1);
    if (bytes == NULL) {
        return OUT_OF_MEMORY;
    }
    return weft_session_open_bytes(bytes, onnx__model_proto__pack(&whole, bytes), options, session);
}

/* Adds a node that casts the input `*name` to float32, and leaves its result's name there. */
static weft_status add_cast(region *memory, char **name, Onnx__GraphProto *top)
{
    struct {
        Onnx__NodeProto node;
        Onnx__AttributeProto to;
        Onnx__AttributeProto *attributes[1];
        char *names[2];
    } *made = region_new(memory, 1, sizeof *made);
    char *result = region_format(memory, "%s@float32", *name);
    if (made == NULL || result == NULL) {
        return OUT_OF_MEMORY;
    }
    onnx__attribute_proto__init(&made->to);
    made->to.name = (char *)"to";
    made->to.has_type = made->to.has_i = true;
    made->to.type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    made->to.i = WEFT_FLOAT32;
    made->attributes[0] = &made->to;
    made->names[0] = *name;
    made->names[1] = *name = result;

    onnx__node_proto__init(&made->node);
    made->node.op_type = (char *)"Cast";
    made->node.n_input = made->node.n_output = made->node.n_attribute = 1;
    made->node.input = &made->names[0];
    made->node.output = &made->names[1];
    made->node.attribute = made->attributes;
    top->node[top->n_node++] = &made->node;
    return WEFT_OK;
}

static weft_status open_node(region *memory, size_t members, const weft_type *types,
                             const weft_options *options, weft_session **session)
{
    port_list inputs = {0};
    port_list outputs = {0};
    TRY(list_ports(memory, tables, COUNT_OF(tables), members, types, &inputs));
    TRY(list_ports(memory, results, COUNT_OF(results), 0, NULL, &outputs));

    Onnx__NodeProto node = ONNX__NODE_PROTO__INIT;
    node.domain = (char *)WEFT_DOMAIN;
    node.op_type = (char *)"Select";
    node.n_input = inputs.count;
    node.input = inputs.names;
    node.n_output = outputs.count;
    node.output = outputs.names;

    Onnx__GraphProto top = ONNX__GRAPH_PROTO__INIT;
    top.node = region_new(memory, members + 1, sizeof(Onnx__NodeProto *));
    if (top.node == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < members; i++) {
        char **name = &inputs.names[COUNT_OF(tables) + i];
        TRY(types[i] != WEFT_FLOAT32 ? add_cast(memory, name, &top) : WEFT_OK);
    }
    top.node[top.n_node++] = &node;
    top.n_input = inputs.count;
    top.input = inputs.ports;
    top.n_output = outputs.count;
    top.output = outputs.ports;
    return open_graph(memory, &top, options, session);
}

weft_status weft_session_open_select(size_t members, const weft_type *types,
                                     const weft_options *options, weft_session **session)
{
    *session = NULL;
    if (members == 0 || members > MOST_MEMBERS) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a selection takes 1 to %d members, not %zu",
                         MOST_MEMBERS, members);
    }
    region memory = {0};
    weft_status status = open_node(&memory, members, types, options, session);
    region_free(&memory);
    return error_context(status, "selecting tokens");
}
