/* Going through messages of any type, by protobuf-c's descriptors. */
#ifndef CORE_MODEL_EDIT_FIELDS_H
#define CORE_MODEL_EDIT_FIELDS_H

#include "core/model/wire.h"

/* What a field holds, as an array: one that is not repeated has one item, or none if not set. */
typedef struct field_items {
    char *first;
    size_t count;
    size_t item_size;
} field_items;

field_items items_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

/* An item of a field that holds messages or strings. */
void *item_pointer(field_items items, size_t index);

typedef weft_status visit_fn(void *user, void *message);

/* Calls `visit` on each message of `type` at any depth within `root`, in stored order. */
weft_status visit_all(void *root, const ProtobufCMessageDescriptor *type, visit_fn *visit,
                      void *user);

/* Copies the messages and the lists of messages and strings. NULL if out of memory. */
void *copy_tree(region *memory, const void *root);

/* The index-th graph that an attribute holds, or NULL past the last. */
Onnx__GraphProto *attribute_graph(const Onnx__AttributeProto *attribute, size_t index);

#endif
