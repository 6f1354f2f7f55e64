#include "core/model/signature.h"

#include "core/base/error.h"
#include "core/model/model.h"
#include "core/model/tensor_proto.h"

static const Onnx__TypeProto__Tensor *declared_tensor(const Onnx__ValueInfoProto *proto)
{
    const Onnx__TypeProto *type = proto->type;
    bool is_tensor = type != NULL && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    return is_tensor ? type->tensor_type : NULL;
}

weft_type declared_type(const Onnx__ValueInfoProto *proto)
{
    const Onnx__TypeProto__Tensor *tensor = declared_tensor(proto);
    weft_type type = tensor != NULL ? (weft_type)tensor->elem_type : WEFT_UNDEFINED;
    return weft_type_size(type) > 0 ? type : WEFT_UNDEFINED;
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

weft_status port_read(region *memory, const Onnx__ValueInfoProto *proto, bool top, weft_port **port)
{
    const char *kind = unsupported_kind(proto->type);
    if (top && kind != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "it is %s, but only dense tensors are supported",
                         kind);
    }
    int64_t dims[WEFT_MAX_RANK];
    const char *dim_names[WEFT_MAX_RANK];
    weft_port declared = {
        .size = sizeof declared,
        .name = text_or_empty(proto->name),
        .rank = -1,
        .dims = dims,
        .dim_names = dim_names,
    };
    const Onnx__TypeProto__Tensor *tensor = declared_tensor(proto);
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

weft_status signature_copy(region *memory, const weft_signature *from, weft_signature *to)
{
    *to = *from;
    to->inputs = ports_copy(memory, from->inputs, from->input_count);
    to->outputs = ports_copy(memory, from->outputs, from->output_count);
    to->producer = region_text(memory, from->producer);
    bool complete = to->inputs != NULL && to->outputs != NULL && to->producer != NULL;
    return complete ? WEFT_OK : OUT_OF_MEMORY;
}
