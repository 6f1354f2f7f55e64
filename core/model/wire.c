/*
 * protobuf-c copies every `bytes` field, stops at 2 GB, recurses without limit, merges a repeated
 * singular message in quadratic time and cuts strings at NUL. So it never sees the input itself,
 * but an outline: a checked copy in which each tensor's raw_data is just a byte_span.
 */
#include "core/model/wire.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/model/limits.h"

#define MAX_OUTLINE_SIZE ((size_t)INT32_MAX - 16)
#define MAX_FIELD_NUMBER (((uint64_t)1 << 29) - 1)
#define MAX_TAG_SIZE 5
#define MAX_VARINT_SIZE 10

/* A length is padded to this size, so that it can be written after what it measures. */
#define LENGTH_SIZE 5

typedef struct outline {
    byte_span input;
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    size_t message_count;
} outline;

typedef struct wire_field {
    const ProtobufCFieldDescriptor *known; /* NULL if the schema lacks it */
    ProtobufCWireType wire_type;
    const uint8_t *start;
    size_t tag_size;
    byte_span payload;
} wire_field;

static weft_status outline_message(outline *copy, const ProtobufCMessageDescriptor *type,
                                   byte_span message, int depth);

static size_t offset_of(const outline *copy, const wire_field *field)
{
    return (size_t)(field->start - copy->input.bytes);
}

static weft_status damaged(const outline *copy, const wire_field *field, const char *problem)
{
    return weft_fail(WEFT_ERROR_MODEL, "damaged, or not ONNX data: field \"%s\" at byte %zu %s",
                     field->known != NULL ? field->known->name : "?", offset_of(copy, field),
                     problem);
}

static void skip(byte_span *rest, size_t size)
{
    rest->bytes += size;
    rest->size -= size;
}

/* A failure that leaves `rest` empty means that the input ended within the number. */
static bool read_varint(byte_span *rest, uint64_t *number)
{
    *number = 0;
    for (int i = 0; i < MAX_VARINT_SIZE && rest->size > 0; i++) {
        uint8_t byte = rest->bytes[0];
        skip(rest, 1);
        *number |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

ProtobufCWireType wire_type_of(const ProtobufCFieldDescriptor *known)
{
    switch (known->type) {
    case PROTOBUF_C_TYPE_FLOAT:
        return PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_DOUBLE:
        return PROTOBUF_C_WIRE_TYPE_64BIT;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    default:
        return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

static bool has_fitting_wire_type(const wire_field *field)
{
    if (field->known == NULL || field->wire_type == wire_type_of(field->known)) {
        return true;
    }
    return field->known->label == PROTOBUF_C_LABEL_REPEATED &&
           field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

/* A field that passes the end of the outermost message shows that the input was cut off. */
static weft_status overrun(const outline *copy, const wire_field *field, int depth, uint64_t lack)
{
    if (depth > 0) {
        return damaged(copy, field, "runs past the end of its message");
    }
    return weft_fail(WEFT_ERROR_MODEL,
                     "truncated%s: it ends after %zu bytes, at least %" PRIu64 " too soon",
                     field->known != NULL ? "" : ", or not ONNX data", copy->input.size, lack);
}

static weft_status bad_varint(const outline *copy, const wire_field *field, int depth,
                              byte_span rest)
{
    return rest.size == 0 ? overrun(copy, field, depth, 1)
                          : damaged(copy, field, "has a number that never ends");
}

static weft_status read_payload(const outline *copy, int depth, byte_span *rest, wire_field *field)
{
    uint64_t size = 0;
    uint64_t ignored = 0;
    bool complete = true;
    switch (field->wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        complete = read_varint(rest, &ignored);
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        complete = read_varint(rest, &size);
        break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        size = sizeof(uint32_t);
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        size = sizeof(uint64_t);
        break;
    default:
        return damaged(copy, field, "has an unknown encoding");
    }
    if (!complete) {
        return bad_varint(copy, field, depth, *rest);
    }
    if (size > rest->size) {
        return overrun(copy, field, depth, size - rest->size);
    }
    field->payload = (byte_span){rest->bytes, (size_t)size};
    skip(rest, (size_t)size);
    return WEFT_OK;
}

static weft_status read_field(const outline *copy, const ProtobufCMessageDescriptor *type,
                              int depth, byte_span *rest, wire_field *field)
{
    *field = (wire_field){.start = rest->bytes, .payload = {rest->bytes, 0}};
    uint64_t tag = 0;
    if (!read_varint(rest, &tag)) {
        return bad_varint(copy, field, depth, *rest);
    }
    uint64_t number = tag >> 3;
    field->tag_size = (size_t)(rest->bytes - field->start);
    if (number == 0 || number > MAX_FIELD_NUMBER || field->tag_size > MAX_TAG_SIZE) {
        return damaged(copy, field, "has an impossible number");
    }
    field->known = protobuf_c_message_descriptor_get_field(type, (unsigned)number);
    field->wire_type = (ProtobufCWireType)(tag & 7);
    if (!has_fitting_wire_type(field)) {
        return damaged(copy, field, "has the wrong encoding");
    }
    return read_payload(copy, depth, rest, field);
}

static weft_status append(outline *copy, const void *bytes, size_t size)
{
    if (size > MAX_OUTLINE_SIZE - copy->size) {
        return weft_fail(
            WEFT_ERROR_UNSUPPORTED,
            "over 2 GB lie outside raw_data and external data; store tensors in those");
    }
    TRY(memory_reserve(&copy->bytes, &copy->capacity, copy->size + size, 1));
    memcpy(copy->bytes + copy->size, bytes, size);
    copy->size += size;
    return WEFT_OK;
}

/* Writes a submessage or a raw_data, whose size in the outline differs from that in the input. */
static weft_status outline_resized(outline *copy, const wire_field *field, int depth)
{
    static const uint8_t blank[LENGTH_SIZE];
    TRY(append(copy, field->start, field->tag_size));
    TRY(append(copy, blank, sizeof blank));
    size_t start = copy->size;
    if (field->known->type == PROTOBUF_C_TYPE_MESSAGE) {
        TRY(outline_message(copy, field->known->descriptor, field->payload, depth + 1));
    } else {
        TRY(append(copy, &field->payload, sizeof field->payload));
    }
    size_t length = copy->size - start;
    uint8_t *prefix = copy->bytes + start - LENGTH_SIZE;
    for (int i = 0; i < LENGTH_SIZE; i++) {
        prefix[i] = (uint8_t)((length >> (7 * i) & 0x7f) | (i < LENGTH_SIZE - 1 ? 0x80 : 0));
    }
    return WEFT_OK;
}

static bool is_cut_text(const wire_field *field)
{
    return field->known != NULL && field->known->type == PROTOBUF_C_TYPE_STRING &&
           memchr(field->payload.bytes, 0, field->payload.size) != NULL;
}

static weft_status outline_uncut(outline *copy, const wire_field *field)
{
    uint32_t tag = (WIRE_UNCUT_BASE + field->known->id) << 3 | field->wire_type;
    const uint8_t tag_bytes[] = {(uint8_t)(tag | 0x80), (uint8_t)(tag >> 7 | 0x80),
                                 (uint8_t)(tag >> 14)};
    const uint8_t *length = field->start + field->tag_size;
    TRY(append(copy, tag_bytes, sizeof tag_bytes));
    return append(copy, length, (size_t)(field->payload.bytes - length) + field->payload.size);
}

/* Two names that differ after a NUL would become one. In free text a NUL does no such harm. */
static bool is_cut_name(const ProtobufCMessageDescriptor *type, const wire_field *field)
{
    return is_cut_text(field) && type != &onnx__string_string_entry_proto__descriptor &&
           strcmp(field->known->name, "doc_string") != 0;
}

static bool is_raw_data(const ProtobufCMessageDescriptor *type, const wire_field *field)
{
    return type == &onnx__tensor_proto__descriptor &&
           field->known->offset == offsetof(Onnx__TensorProto, raw_data);
}

/* `seen` has a bit for each field of the message. None of ONNX's has as many as 64. */
static weft_status check_field(const outline *copy, const ProtobufCMessageDescriptor *type,
                               const wire_field *field, uint64_t *seen)
{
    uint64_t bit = (uint64_t)1 << (field->known - type->fields);
    if (field->known->type == PROTOBUF_C_TYPE_MESSAGE &&
        field->known->label != PROTOBUF_C_LABEL_REPEATED && (*seen & bit) != 0) {
        return damaged(copy, field, "occurs twice");
    }
    *seen |= bit;
    return is_cut_name(type, field) ? damaged(copy, field, "holds a NUL byte") : WEFT_OK;
}

static weft_status outline_message(outline *copy, const ProtobufCMessageDescriptor *type,
                                   byte_span message, int depth)
{
    if (depth > MOST_MESSAGE_DEPTH) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "nested too deeply: the limit is %d messages, or %d subgraphs",
                         MOST_MESSAGE_DEPTH, MOST_NESTING);
    }
    if (++copy->message_count > MOST_MESSAGES) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "it has more than %d protobuf messages",
                         MOST_MESSAGES);
    }
    uint64_t seen = 0;
    while (message.size > 0) {
        wire_field field;
        TRY(read_field(copy, type, depth, &message, &field));
        bool resized = false;
        if (field.known != NULL) {
            TRY(check_field(copy, type, &field, &seen));
            resized = field.known->type == PROTOBUF_C_TYPE_MESSAGE || is_raw_data(type, &field);
        }
        TRY(resized ? outline_resized(copy, &field, depth)
                    : append(copy, field.start, (size_t)(message.bytes - field.start)));
        if (is_cut_text(&field)) {
            TRY(outline_uncut(copy, &field));
        }
    }
    return WEFT_OK;
}

typedef struct tree_memory {
    region *memory;
    bool exhausted;
} tree_memory;

static void *tree_allocate(void *user, size_t size)
{
    tree_memory *tree = user;
    void *block = region_new(tree->memory, size, 1);
    tree->exhausted |= block == NULL;
    return block;
}

/* The tree goes with its region, all at once. */
static void tree_keep(void *user, void *block)
{
    (void)user;
    (void)block;
}

static weft_status unpack(const ProtobufCMessageDescriptor *type, const outline *copy,
                          region *memory, ProtobufCMessage **tree)
{
    tree_memory user = {.memory = memory};
    ProtobufCAllocator allocator = {tree_allocate, tree_keep, &user};
    *tree = protobuf_c_message_unpack(type, &allocator, copy->size, copy->bytes);
    if (*tree != NULL) {
        return WEFT_OK;
    }
    if (user.exhausted) {
        return OUT_OF_MEMORY;
    }
    return weft_fail(WEFT_ERROR_MODEL, "damaged, or not ONNX data: a list of numbers is malformed");
}

weft_status wire_parse(const ProtobufCMessageDescriptor *type, byte_span input, region *memory,
                       ProtobufCMessage **tree)
{
    *tree = NULL;
    outline copy = {.input = input};
    weft_status status = outline_message(&copy, type, input, 0);
    if (status == WEFT_OK) {
        status = unpack(type, &copy, memory, tree);
    }
    free(copy.bytes);
    return status;
}

byte_span wire_raw_data(const Onnx__TensorProto *tensor)
{
    byte_span elements = {0};
    if (tensor->has_raw_data) {
        memcpy(&elements, tensor->raw_data.data, sizeof elements);
    }
    return elements;
}

weft_status wire_set_raw_data(Onnx__TensorProto *tensor, byte_span elements, region *memory)
{
    uint8_t *span = region_copy(memory, &elements, 1, sizeof elements);
    if (span == NULL) {
        return OUT_OF_MEMORY;
    }
    tensor->has_raw_data = true;
    tensor->raw_data = (ProtobufCBinaryData){sizeof elements, span};
    return WEFT_OK;
}
