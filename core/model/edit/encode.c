#include "core/model/edit/encode.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "core/model/edit/elements.h"
#include "core/model/edit/fields.h"

#define MAX_MESSAGE_SIZE ((uint64_t)INT32_MAX)

static bool only_counts(const byte_sink *sink)
{
    return sink->stream == NULL && sink->buffer == NULL;
}

void sink_put(byte_sink *sink, byte_span bytes)
{
    for (size_t done = 0; done < bytes.size && !only_counts(sink) && sink->error == 0;) {
        byte_span piece = piece_at(bytes, done);
        if (sink->buffer != NULL) {
            memcpy(sink->buffer + sink->size + done, piece.bytes, piece.size);
        } else if (fwrite(piece.bytes, 1, piece.size, sink->stream) != piece.size) {
            sink->error = errno;
        }
        model_done_with(sink->model, piece);
        done += piece.size;
    }
    sink->size += bytes.size;
}

static void put_varint(byte_sink *sink, uint64_t number)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) {
        bytes[size++] = (uint8_t)(number | 0x80);
    }
    bytes[size++] = (uint8_t)number;
    sink_put(sink, (byte_span){bytes, size});
}

static void put_tag(byte_sink *sink, uint32_t number, ProtobufCWireType wire_type)
{
    put_varint(sink, (uint64_t)number << 3 | wire_type);
}

static void put_sized(byte_sink *sink, byte_span bytes)
{
    put_varint(sink, bytes.size);
    sink_put(sink, bytes);
}

static bool is_real(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_FLOAT || field->type == PROTOBUF_C_TYPE_DOUBLE;
}

static void put_numbers(byte_sink *sink, const ProtobufCFieldDescriptor *field, field_items items)
{
    if (is_real(field)) {
        sink_put(sink, (byte_span){(const uint8_t *)items.first, items.count * items.item_size});
        return;
    }
    for (size_t i = 0; i < items.count; i++) {
        int32_t narrow = 0;
        int64_t wide = 0;
        if (items.item_size == sizeof narrow) {
            memcpy(&narrow, items.first + i * sizeof narrow, sizeof narrow);
            wide = narrow;
        } else {
            memcpy(&wide, items.first + i * sizeof wide, sizeof wide);
        }
        put_varint(sink, (uint64_t)wide);
    }
}

static void put_packed(byte_sink *sink, const ProtobufCFieldDescriptor *field, field_items items)
{
    byte_sink counter = {0};
    put_numbers(&counter, field, items);
    put_tag(sink, field->id, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    put_varint(sink, counter.size);
    put_numbers(sink, field, items);
}

static void put_child(byte_sink *sink, const ProtobufCMessage *child)
{
    byte_sink counter = {.embeds = sink->embeds};
    encode_message(&counter, child);
    put_varint(sink, counter.size);
    if (only_counts(sink)) {
        sink->size += counter.size;
    } else {
        encode_message(sink, child);
    }
}

static void put_item(byte_sink *sink, const ProtobufCFieldDescriptor *field, field_items item)
{
    put_tag(sink, field->id, wire_type_of(field));
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        put_child(sink, item_pointer(item, 0));
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        const char *text = item_pointer(item, 0);
        put_sized(sink, (byte_span){(const uint8_t *)text, strlen(text)});
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData data;
        memcpy(&data, item.first, sizeof data);
        put_sized(sink, (byte_span){data.data, data.len});
    } else {
        put_numbers(sink, field, item);
    }
}

static void put_field(byte_sink *sink, const ProtobufCFieldDescriptor *field, field_items items)
{
    if (items.count > 0 && (field->flags & PROTOBUF_C_FIELD_FLAG_PACKED)) {
        put_packed(sink, field, items);
        return;
    }
    for (size_t i = 0; i < items.count; i++) {
        put_item(sink, field, (field_items){items.first + i * items.item_size, 1, items.item_size});
    }
}

/* An uncut text follows the cut one under the same number, and readers keep the last. */
static void put_unknown(byte_sink *sink, const ProtobufCMessageUnknownField *field)
{
    bool uncut = field->tag > WIRE_UNCUT_BASE && field->tag < WIRE_UNCUT_END &&
                 field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    put_tag(sink, uncut ? field->tag - WIRE_UNCUT_BASE : field->tag, field->wire_type);
    sink_put(sink, (byte_span){field->data, field->len});
}

void encode_message(byte_sink *sink, const ProtobufCMessage *message)
{
    Onnx__TensorProto tensor = {0};

    if (message->descriptor == &onnx__tensor_proto__descriptor) {
        tensor = *(const Onnx__TensorProto *)message;
        message = &tensor.base;
        if (is_external(&tensor) && sink->embeds) {
            tensor_embed(&tensor);
        }
        byte_span raw = wire_raw_data(&tensor);
        tensor.raw_data = (ProtobufCBinaryData){raw.size, (uint8_t *)raw.bytes};
        tensor.has_raw_data = tensor.has_raw_data && !is_external(&tensor);
    }
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        put_field(sink, field, items_of(message, field));
    }
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        put_unknown(sink, &message->unknown_fields[i]);
    }
}

weft_status encode_check_size(const ProtobufCMessage *message, bool embeds, size_t *size)
{
    byte_sink counter = {.embeds = embeds};
    encode_message(&counter, message);
    if (counter.size > MAX_MESSAGE_SIZE) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the model would take %" PRIu64 " bytes, over protobuf's limit of 2 GB; "
                         "save it to a file with its tensors as external data",
                         counter.size);
    }
    *size = (size_t)counter.size;
    return WEFT_OK;
}

weft_status encode_to_memory(const weft_model *model, const ProtobufCMessage *message, void **bytes,
                             size_t *size)
{
    size_t needed = 0;
    TRY(encode_check_size(message, true, &needed));
    byte_sink sink = {.model = model, .embeds = true, .buffer = memory_new(needed, 1)};
    if (sink.buffer == NULL) {
        return OUT_OF_MEMORY;
    }
    encode_message(&sink, message);
    *bytes = sink.buffer;
    *size = needed;
    return WEFT_OK;
}
