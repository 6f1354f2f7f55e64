#include "core/model/signature.h"

#include "core/base/error.h"
#include "core/model/model.h"
#include "core/model/tensor_proto.h"

static bool is_kind(const Onnx__TypeProto *type, Onnx__TypeProto__ValueCase kind)
{
    return type != NULL && type->value_case == kind;
}

/* Notes an optional and then a sequence in `port`, and returns what they hold, which may be NULL.
 */
static const Onnx__TypeProto *unwrap(const Onnx__TypeProto *type, weft_port *port)
{
    if (is_kind(type, ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE)) {
        port->is_optional = true;
        type = type->optional_type->elem_type;
    }
    if (is_kind(type, ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE)) {
        port->is_sequence = true;
        type = type->sequence_type->elem_type;
    }
    return type;
}

weft_port declared_type(const Onnx__TypeProto *type)
{
    weft_port port = {0};
    type = unwrap(type, &port);
    if (is_kind(type, ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) &&
        weft_type_size((weft_type)type->tensor_type->elem_type) > 0) {
        port.type = (weft_type)type->tensor_type->elem_type;
    }
    return port;
}

/* NULL for a tensor, and where nothing is declared. */
static const char *unsupported_kind(const Onnx__TypeProto *type)
{
    switch (type != NULL ? type->value_case : ONNX__TYPE_PROTO__VALUE__NOT_SET) {
    case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
        return "a sequence";
    case ONNX__TYPE_PROTO__VALUE_MAP_TYPE:
        return "a map";
    case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
        return "an optional value";
    case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
        return "a sparse tensor";
    case ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE:
        return "an opaque value";
    default:
        return NULL;
    }
}

/* A copy in `memory` of a port and of all that it points to, or NULL. */
static weft_port *port_copy(region *memory, const weft_port *from)
{
    size_t rank = from->rank > 0 ? (size_t)from->rank : 0;
    weft_port *port = region_copy(memory, from, 1, sizeof *from);
    const char **dim_names = region_new(memory, rank, sizeof *dim_names);
    if (port == NULL || dim_names == NULL) {
        return NULL;
    }
    for (size_t axis = 0; axis < rank; axis++) {
        if (from->dim_names[axis] != NULL) {
            dim_names[axis] = region_text(memory, from->dim_names[axis]);
            if (dim_names[axis] == NULL) {
                return NULL;
            }
        }
    }
    port->dim_names = dim_names;
    port->name = region_text(memory, from->name);
    port->dims = region_copy(memory, from->dims, rank, sizeof *from->dims);
    return port->name != NULL && port->dims != NULL ? port : NULL;
}

static void read_dimension(const Onnx__TensorShapeProto__Dimension *proto, int64_t *size,
                           const char **name)
{
    bool fixed = proto->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    bool named = proto->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    *size = fixed && proto->dim_value >= 0 ? proto->dim_value : -1;
    *name = named && proto->dim_param[0] != '\0' ? proto->dim_param : NULL;
}

static weft_status refuse_kind(const weft_port *port, const char *kind)
{
    const char *holder = port->is_optional ? "an optional value that holds " : "";
    return weft_fail(WEFT_ERROR_UNSUPPORTED,
                     "it is %s%s, but only dense tensors, sequences of them and optionals of "
                     "either are supported",
                     port->is_sequence ? "a sequence whose items are each " : holder, kind);
}

weft_status port_read(region *memory, const char *name, const Onnx__TypeProto *type,
                      weft_port **port)
{
    int64_t dims[WEFT_MAX_RANK];
    const char *dim_names[WEFT_MAX_RANK];
    weft_port declared = {
        .size = sizeof declared,
        .name = text_or_empty(name),
        .rank = -1,
        .dims = dims,
        .dim_names = dim_names,
    };
    type = unwrap(type, &declared);
    const char *kind = unsupported_kind(type);
    if (kind != NULL) {
        return refuse_kind(&declared, kind);
    }
    const Onnx__TypeProto__Tensor *tensor =
        is_kind(type, ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) ? type->tensor_type : NULL;
    if (tensor != NULL && tensor->elem_type != WEFT_UNDEFINED) {
        TRY(element_type_read(tensor->elem_type, &declared.type));
    }
    if (tensor != NULL && tensor->shape != NULL) {
        TRY(tensor_check_rank(tensor->shape->n_dim));
        declared.rank = (int32_t)tensor->shape->n_dim;
        for (int32_t axis = 0; axis < declared.rank; axis++) {
            read_dimension(tensor->shape->dim[axis], &dims[axis], &dim_names[axis]);
        }
    }
    *port = port_copy(memory, &declared);
    return *port != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static const weft_port *const *ports_copy(region *memory, const weft_port *const *from,
                                          size_t count)
{
    const weft_port **ports = region_new(memory, count, sizeof(weft_port *));
    for (size_t i = 0; ports != NULL && i < count; i++) {
        ports[i] = port_copy(memory, from[i]);
        if (ports[i] == NULL) {
            return NULL;
        }
    }
    return ports;
}

static const char *const *texts_copy(region *memory, const char *const *from, size_t count)
{
    const char **texts = region_new(memory, count, sizeof *texts);
    for (size_t i = 0; texts != NULL && i < count; i++) {
        texts[i] = region_text(memory, from[i]);
        if (texts[i] == NULL) {
            return NULL;
        }
    }
    return texts;
}

weft_status signature_copy(region *memory, const weft_signature *from, weft_signature *to)
{
    *to = *from;
    const char **texts[] = {&to->producer, &to->domain, &to->description, &to->graph_name,
                            &to->graph_description};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = region_text(memory, text_or_empty(*texts[i]));
        if (*texts[i] == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    to->inputs = ports_copy(memory, from->inputs, from->input_count);
    to->outputs = ports_copy(memory, from->outputs, from->output_count);
    to->metadata_keys = texts_copy(memory, from->metadata_keys, from->metadata_count);
    to->metadata_values = texts_copy(memory, from->metadata_values, from->metadata_count);
    bool complete = to->inputs != NULL && to->outputs != NULL && to->metadata_keys != NULL &&
                    to->metadata_values != NULL;
    return complete ? WEFT_OK : OUT_OF_MEMORY;
}

weft_status signature_read_header(document *stored, region *memory, weft_signature *signature)
{
    const Onnx__ModelProto *tree = stored->tree;
    const char *name = text_or_empty(tree->producer_name);
    const char *version = text_or_empty(tree->producer_version);
    const char *gap = name[0] != '\0' && version[0] != '\0' ? " " : "";
    const char *producer = region_format(&stored->memory, "%s%s%s", name, gap, version);
    const char **keys = region_new(&stored->memory, tree->n_metadata_props, sizeof *keys);
    const char **values = region_new(&stored->memory, tree->n_metadata_props, sizeof *values);
    if (producer == NULL || keys == NULL || values == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < tree->n_metadata_props; i++) {
        keys[i] = text_or_empty(tree->metadata_props[i]->key);
        values[i] = text_or_empty(tree->metadata_props[i]->value);
    }
    weft_signature header = {
        .size = sizeof header,
        .ir_version = tree->ir_version,
        .producer = producer,
        .domain = tree->domain,
        .description = tree->doc_string,
        .version = tree->model_version,
        .graph_name = tree->graph->name,
        .graph_description = tree->graph->doc_string,
        .metadata_count = tree->n_metadata_props,
        .metadata_keys = keys,
        .metadata_values = values,
    };
    return signature_copy(memory, &header, signature);
}
