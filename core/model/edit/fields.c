#include "core/model/edit/fields.h"

#include <string.h>

#include "core/base/error.h"

static bool holds_pointers(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING;
}

/* For the types that ONNX's schema uses. */
static size_t item_size_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return holds_pointers(field) ? sizeof(void *) : sizeof(uint32_t);
    }
}

field_items items_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const char *quantifier = (const char *)message + field->quantifier_offset;
    field_items items = {(char *)message + field->offset, 0, item_size_of(field)};
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        items.first = item_pointer(items, 0);
        memcpy(&items.count, quantifier, sizeof items.count);
        return items;
    }
    uint32_t presence = 0; /* a `has_` flag, or the number of a oneof's field */
    memcpy(&presence, quantifier, sizeof presence);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        items.count = presence == field->id;
    } else {
        items.count = holds_pointers(field) ? item_pointer(items, 0) != NULL : presence != 0;
    }
    return items;
}

void *item_pointer(field_items items, size_t index)
{
    void *pointer = NULL;
    memcpy(&pointer, items.first + index * sizeof pointer, sizeof pointer);
    return pointer;
}

weft_status visit_all(void *root, const ProtobufCMessageDescriptor *type, visit_fn *visit,
                      void *user)
{
    const ProtobufCMessage *message = root;
    if (message->descriptor == type) {
        TRY(visit(user, root));
    }
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            continue;
        }
        field_items items = items_of(message, field);
        for (size_t j = 0; j < items.count; j++) {
            TRY(visit_all(item_pointer(items, j), type, visit, user));
        }
    }
    return WEFT_OK;
}

/* Gives `copy`, which is still a shallow one, its own items in this field. */
static bool copy_field(region *memory, ProtobufCMessage *copy,
                       const ProtobufCFieldDescriptor *field)
{
    field_items items = items_of(copy, field);
    if (items.first == NULL) {
        return true;
    }
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        items.first = region_copy(memory, items.first, items.count, items.item_size);
        if (items.first == NULL) {
            return false;
        }
        memcpy((char *)copy + field->offset, &items.first, sizeof items.first);
    }
    for (size_t i = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && i < items.count; i++) {
        void *child = copy_tree(memory, item_pointer(items, i));
        if (child == NULL) {
            return false;
        }
        memcpy(items.first + i * sizeof child, &child, sizeof child);
    }
    return true;
}

void *copy_tree(region *memory, const void *root)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)root)->descriptor;
    ProtobufCMessage *copy = region_copy(memory, root, 1, type->sizeof_message);
    for (unsigned i = 0; copy != NULL && i < type->n_fields; i++) {
        if (holds_pointers(&type->fields[i]) && !copy_field(memory, copy, &type->fields[i])) {
            return NULL;
        }
    }
    return copy;
}

Onnx__GraphProto *attribute_graph(const Onnx__AttributeProto *attribute, size_t index)
{
    if (index < attribute->n_graphs) {
        return attribute->graphs[index];
    }
    return index == attribute->n_graphs ? attribute->g : NULL;
}
