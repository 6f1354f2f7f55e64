/* From AttributeProtos to attributes, and from a Constant node's attribute to a constant. */
#include <string.h>

#include "core/base/error.h"
#include "core/model/reader.h"
#include "core/model/signature.h"
#include "core/model/tensor_proto.h"

/* Early writers left out `type`, and then the field that is present tells the kind. */
static attribute_kind kind_of(const Onnx__AttributeProto *proto)
{
    const struct {
        Onnx__AttributeProto__AttributeType type;
        attribute_kind kind;
        bool present;
    } kinds[] = {
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT, ATTRIBUTE_INT, proto->has_i},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT, ATTRIBUTE_FLOAT, proto->has_f},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING, ATTRIBUTE_STRING, proto->has_s},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS, ATTRIBUTE_INTS, proto->n_ints > 0},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS, ATTRIBUTE_FLOATS, proto->n_floats > 0},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS, ATTRIBUTE_STRINGS, proto->n_strings > 0},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR, ATTRIBUTE_TENSOR, proto->t != NULL},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH, ATTRIBUTE_GRAPH, proto->g != NULL},
        {ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TYPE_PROTO, ATTRIBUTE_TYPE, proto->tp != NULL},
    };
    bool typed = proto->type != ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__UNDEFINED;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (typed ? proto->type == kinds[i].type : kinds[i].present) {
            return kinds[i].kind;
        }
    }
    return ATTRIBUTE_OTHER;
}

weft_status read_tensor(model_reader *reader, const Onnx__TensorProto *proto, constant **weights)
{
    if (proto == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "the tensor is missing");
    }
    *weights = constant_new(reader->target);
    if (*weights == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(tensor_proto_read(reader->stored, proto, *weights));
    return count_copied(reader, constant_size(*weights));
}

static weft_status copy_ints(region *memory, const int64_t *items, size_t count, attribute *to)
{
    to->count = count;
    to->ints = region_copy(memory, items, count, sizeof *items);
    return to->ints != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status copy_floats(region *memory, const float *items, size_t count, attribute *to)
{
    to->count = count;
    to->floats = region_copy(memory, items, count, sizeof *items);
    return to->floats != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status copy_strings(region *memory, const ProtobufCBinaryData *items, size_t count,
                                attribute *to)
{
    const char **strings = region_new(memory, count, sizeof *strings);
    if (strings == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        const char *bytes = items[i].len > 0 ? (const char *)items[i].data : "";
        strings[i] = region_format(memory, "%.*s", (int)items[i].len, bytes);
        if (strings[i] == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    to->count = count;
    to->strings = strings;
    return WEFT_OK;
}

static weft_status read_type(region *memory, const Onnx__TypeProto *proto, attribute *to)
{
    weft_port *port = NULL;
    TRY(port_read(memory, "", proto, &port));
    to->count = 1;
    to->type = port;
    return WEFT_OK;
}

static weft_status read_attribute(model_reader *reader, const Onnx__AttributeProto *proto,
                                  weft_node *node, attribute *to)
{
    region *memory = &reader->target->memory;
    to->name = region_text(memory, text_or_empty(proto->name));
    if (to->name == NULL) {
        return OUT_OF_MEMORY;
    }
    to->kind = kind_of(proto);
    switch (to->kind) {
    case ATTRIBUTE_INT:
        return copy_ints(memory, &proto->i, 1, to);
    case ATTRIBUTE_INTS:
        return copy_ints(memory, proto->ints, proto->n_ints, to);
    case ATTRIBUTE_FLOAT:
        return copy_floats(memory, &proto->f, 1, to);
    case ATTRIBUTE_FLOATS:
        return copy_floats(memory, proto->floats, proto->n_floats, to);
    case ATTRIBUTE_STRING:
        return copy_strings(memory, &proto->s, 1, to);
    case ATTRIBUTE_STRINGS:
        return copy_strings(memory, proto->strings, proto->n_strings, to);
    case ATTRIBUTE_TENSOR:
        to->count = 1;
        TRY(read_tensor(reader, proto->t, &to->tensor));
        return constant_load(to->tensor);
    case ATTRIBUTE_GRAPH:
        to->count = 1;
        return proto->g != NULL ? read_graph(reader, proto->g, node, &to->body)
                                : weft_fail(WEFT_ERROR_MODEL, "the graph is missing");
    case ATTRIBUTE_TYPE:
        return read_type(memory, proto->tp, to);
    default:
        return WEFT_OK;
    }
}

static weft_status check_names_differ(model_reader *reader, const Onnx__NodeProto *proto)
{
    for (size_t i = 0; i < proto->n_attribute; i++) {
        const char *name = text_or_empty(proto->attribute[i]->name);
        if (table_get(&reader->attribute_users, name, strlen(name)) == proto) {
            return weft_fail(WEFT_ERROR_MODEL, "attribute \"%s\" is given twice", name);
        }
        TRY(table_put(&reader->attribute_users, name, strlen(name), (void *)proto));
    }
    return WEFT_OK;
}

weft_status read_attributes(model_reader *reader, const Onnx__NodeProto *proto, weft_node *node)
{
    TRY(check_names_differ(reader, proto));
    node->attributes = region_new(&reader->target->memory, proto->n_attribute, sizeof(attribute));
    if (node->attributes == NULL) {
        return OUT_OF_MEMORY;
    }
    node->attribute_count = proto->n_attribute;
    for (size_t i = 0; i < proto->n_attribute; i++) {
        TRY(error_context(read_attribute(reader, proto->attribute[i], node, &node->attributes[i]),
                          "attribute \"%s\"", text_or_empty(proto->attribute[i]->name)));
        TRY(count_copied(reader, sizeof(attribute) + node->attributes[i].count * sizeof(int64_t)));
    }
    return WEFT_OK;
}

/* A scalar if `rank` is 0, and else a vector. Strings come as protobuf-c has them. */
static weft_status make_constant(model *target, weft_type type, size_t rank, size_t count,
                                 const void *elements, constant **weights)
{
    *weights = constant_new(target);
    if (*weights == NULL) {
        return OUT_OF_MEMORY;
    }
    int64_t length = (int64_t)count;
    TRY(tensor_init(&(*weights)->tensor, type, rank, &length));
    return type == WEFT_STRING ? strings_read(elements, *weights)
                               : constant_fill(*weights, elements);
}

weft_status read_constant_node(model_reader *reader, const Onnx__NodeProto *proto,
                               constant **weights)
{
    if (proto->n_attribute != 1) {
        return weft_fail(WEFT_ERROR_MODEL, "it has %zu attributes, but must have 1, its value",
                         proto->n_attribute);
    }
    model *target = reader->target;
    const Onnx__AttributeProto *given = proto->attribute[0];
    switch (kind_of(given)) {
    case ATTRIBUTE_TENSOR:
        return read_tensor(reader, given->t, weights);
    case ATTRIBUTE_INT:
        return make_constant(target, WEFT_INT64, 0, 1, &given->i, weights);
    case ATTRIBUTE_INTS:
        return make_constant(target, WEFT_INT64, 1, given->n_ints, given->ints, weights);
    case ATTRIBUTE_FLOAT:
        return make_constant(target, WEFT_FLOAT32, 0, 1, &given->f, weights);
    case ATTRIBUTE_FLOATS:
        return make_constant(target, WEFT_FLOAT32, 1, given->n_floats, given->floats, weights);
    case ATTRIBUTE_STRING:
        return make_constant(target, WEFT_STRING, 0, 1, &given->s, weights);
    case ATTRIBUTE_STRINGS:
        return make_constant(target, WEFT_STRING, 1, given->n_strings, given->strings, weights);
    default:
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "it has a \"%s\", but only dense tensors are supported",
                         text_or_empty(given->name));
    }
}
