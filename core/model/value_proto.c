/* Values to and from TensorProto, SequenceProto and OptionalProto: the .pb files of test data. */
#include <stdlib.h>

#include "core/base/error.h"
#include "core/model/packing.h"
#include "core/model/tensor_proto.h"

/* What a SequenceProto or an OptionalProto says that it holds. */
enum {
    HOLDS_NOTHING = 0,
    HOLDS_TENSOR = 1,
    HOLDS_SEQUENCE = 3
};

static const ProtobufCMessageDescriptor *message_for(const weft_port *port)
{
    if (port->is_optional) {
        return &onnx__optional_proto__descriptor;
    }
    return port->is_sequence ? &onnx__sequence_proto__descriptor : &onnx__tensor_proto__descriptor;
}

/* ---- Reading ---- */

static weft_status value_of_tensor(document *stored, const Onnx__TensorProto *proto,
                                   weft_value **result)
{
    constant weights = {0};
    const weft_tensor *tensor = &weights.tensor;
    weft_status status = tensor_proto_read(stored, proto, &weights);
    if (status == WEFT_OK) {
        status = weft_value_create(tensor->type, (size_t)tensor->rank, tensor->dims,
                                   constant_elements(&weights), result);
    }
    constant_discard(&weights);
    return status;
}

/* Bytes do not say which message they are: a scalar TensorProto parses as an empty sequence. */
static weft_status check_content(const ProtobufCMessage *message, int32_t held, int32_t wanted)
{
    if (message->n_unknown_fields > 0 || (held != HOLDS_NOTHING && held != wanted)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it is another message, or does not hold %s",
                         wanted == HOLDS_TENSOR ? "dense tensors" : "a sequence");
    }
    return WEFT_OK;
}

/* `type` serves if there is no item to tell it. */
static weft_status value_of_sequence(document *stored, const Onnx__SequenceProto *proto,
                                     weft_type type, weft_value **result)
{
    TRY(check_content(&proto->base, proto->elem_type, HOLDS_TENSOR));
    size_t count = proto->n_tensor_values;
    weft_value **items = region_new(&stored->memory, count, sizeof(weft_value *));
    if (items == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        status = error_context(value_of_tensor(stored, proto->tensor_values[i], &items[i]),
                               "item %zu", i);
    }
    if (status == WEFT_OK) {
        type = count > 0 ? weft_value_type(items[0]) : type;
        status = weft_value_create_sequence(type, items, count, result);
    }
    for (size_t i = 0; i < count; i++) {
        weft_value_release(items[i]);
    }
    return status;
}

static weft_status value_of_optional(document *stored, const Onnx__OptionalProto *proto,
                                     const weft_port *port, weft_value **result)
{
    if (proto->sequence_value != NULL) {
        TRY(check_content(&proto->base, proto->elem_type, HOLDS_SEQUENCE));
        return value_of_sequence(stored, proto->sequence_value, port->type, result);
    }
    if (proto->tensor_value != NULL) {
        TRY(check_content(&proto->base, proto->elem_type, HOLDS_TENSOR));
        return value_of_tensor(stored, proto->tensor_value, result);
    }
    return check_content(&proto->base, HOLDS_NOTHING,
                         port->is_sequence ? HOLDS_SEQUENCE : HOLDS_TENSOR);
}

static weft_status read_value(document *stored, byte_span input, const weft_port *port,
                              weft_value **result)
{
    ProtobufCMessage *tree = NULL;
    TRY(wire_parse(message_for(port), input, &stored->memory, &tree));
    if (port->is_optional) {
        return value_of_optional(stored, (const Onnx__OptionalProto *)tree, port, result);
    }
    if (port->is_sequence) {
        return value_of_sequence(stored, (const Onnx__SequenceProto *)tree, port->type, result);
    }
    return value_of_tensor(stored, (const Onnx__TensorProto *)tree, result);
}

weft_status weft_value_from_proto(const void *bytes, size_t size, const weft_port *port,
                                  weft_value **value)
{
    if (value != NULL) {
        *value = NULL;
    }
    if (value == NULL || (bytes == NULL && size > 0)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_value_from_proto: an argument is NULL");
    }
    const weft_port plain = {0};
    port = port != NULL ? port : &plain;
    document stored = {0};
    weft_status status = read_value(&stored, (byte_span){bytes, size}, port, value);
    document_close(&stored);
    return error_context(status == WEFT_ERROR_MODEL ? WEFT_ERROR_ARGUMENT : status, "%s",
                         message_for(port)->short_name);
}

/* ---- Writing. The messages point into the value, and into `memory`. ---- */

static weft_status list_strings(region *memory, const weft_value *value, Onnx__TensorProto *proto)
{
    const weft_string *strings = weft_value_data(value);
    proto->n_string_data = weft_value_count(value);
    proto->string_data = region_new(memory, proto->n_string_data, sizeof *proto->string_data);
    if (proto->string_data == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < proto->n_string_data; i++) {
        const char *bytes = strings[i].length > 0 ? strings[i].bytes : "";
        proto->string_data[i] = (ProtobufCBinaryData){strings[i].length, (uint8_t *)bytes};
    }
    return WEFT_OK;
}

static weft_status describe_tensor(region *memory, const weft_value *value,
                                   Onnx__TensorProto *proto)
{
    if (weft_value_memory(value) != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "weft_value_to_proto: the value is on a device; clone it to the host");
    }
    weft_type type = weft_value_type(value);
    size_t count = weft_value_count(value);
    onnx__tensor_proto__init(proto);
    proto->has_data_type = true;
    proto->data_type = (int32_t)type;
    proto->n_dims = weft_value_rank(value);
    proto->dims = (int64_t *)weft_value_dims(value);
    if (type == WEFT_STRING) {
        return list_strings(memory, value, proto);
    }
    proto->has_raw_data = count > 0;
    proto->raw_data = (ProtobufCBinaryData){packed_size(type, count), weft_value_data(value)};
    if (elements_per_byte(type) > 1) {
        proto->raw_data.data = region_new(memory, proto->raw_data.len, 1);
        if (proto->raw_data.data == NULL) {
            return OUT_OF_MEMORY;
        }
        pack_elements(type, count, weft_value_data(value), proto->raw_data.data);
    }
    return WEFT_OK;
}

static weft_status describe_sequence(region *memory, const weft_value *value,
                                     Onnx__SequenceProto *proto)
{
    size_t count = weft_value_count(value);
    onnx__sequence_proto__init(proto);
    proto->has_elem_type = true;
    proto->elem_type = HOLDS_TENSOR;
    proto->n_tensor_values = count;
    proto->tensor_values = region_new(memory, count, sizeof(Onnx__TensorProto *));
    Onnx__TensorProto *items = region_new(memory, count, sizeof *items);
    if (proto->tensor_values == NULL || items == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        proto->tensor_values[i] = &items[i];
        TRY(describe_tensor(memory, weft_value_items(value)[i], &items[i]));
    }
    return WEFT_OK;
}

static weft_status serialise(const ProtobufCMessage *message, void **bytes, size_t *size)
{
    size_t needed = protobuf_c_message_get_packed_size(message);
    if (needed > INT32_MAX) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "a %s holds at most 2 GB, but this value takes %zu bytes",
                         message->descriptor->short_name, needed);
    }
    *bytes = memory_new(needed, 1);
    if (*bytes == NULL) {
        return OUT_OF_MEMORY;
    }
    *size = protobuf_c_message_pack(message, *bytes);
    return WEFT_OK;
}

static weft_status write_value(region *memory, const weft_value *value, const weft_port *port,
                               void **bytes, size_t *size)
{
    Onnx__TensorProto tensor;
    Onnx__SequenceProto sequence;
    Onnx__OptionalProto optional = ONNX__OPTIONAL_PROTO__INIT;
    const ProtobufCMessage *content = NULL;
    optional.name = (char *)port->name;
    optional.has_elem_type = true;
    if (value != NULL && weft_value_items(value) != NULL) {
        TRY(describe_sequence(memory, value, &sequence));
        sequence.name = optional.name;
        optional.elem_type = HOLDS_SEQUENCE;
        optional.sequence_value = &sequence;
        content = &sequence.base;
    } else if (value != NULL) {
        TRY(describe_tensor(memory, value, &tensor));
        tensor.name = optional.name;
        optional.elem_type = HOLDS_TENSOR;
        optional.tensor_value = &tensor;
        content = &tensor.base;
    }
    return serialise(port->is_optional || content == NULL ? &optional.base : content, bytes, size);
}

weft_status weft_value_to_proto(const weft_value *value, const weft_port *port, void **bytes,
                                size_t *size)
{
    if (bytes != NULL) {
        *bytes = NULL;
    }
    const weft_port plain = {0};
    port = port != NULL ? port : &plain;
    if ((value == NULL && !port->is_optional) || bytes == NULL || size == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_value_to_proto: an argument is NULL");
    }
    *size = 0;
    region memory = {0};
    weft_status status = write_value(&memory, value, port, bytes, size);
    region_free(&memory);
    return status;
}
