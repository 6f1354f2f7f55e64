/*
 * A model that is being edited. In its tree an external tensor has its bytes in raw_data too, so
 * data_location only says where they will be saved. Strings and lists of numbers may be shared with
 * other trees: replace them, and never write into one.
 */
#ifndef CORE_MODEL_EDIT_EDITABLE_H
#define CORE_MODEL_EDIT_EDITABLE_H

#include <stdatomic.h>

#include <weft/edit.h>

#include "core/base/error.h"
#include "core/model/document.h"

/* Before this version of the format, every initializer had to be listed as an input too. */
#define FIRST_IR_WITH_DEFAULTS 4

struct weft_model {
    document stored;
    const char *label;     /* the path, or for messages what the model is */
    const mapping *file;   /* the one among stored.mappings that holds the tree, or NULL */
    const char *data_name; /* of the data file to save, or NULL for the default */
    weft_model *halves[2]; /* the models that this was merged from, whose bytes it uses */
    atomic_size_t references;
    table capacities; /* of the lists that model_append() has allocated */
};

/* An empty model, with no tree yet. NULL if out of memory. */
weft_model *model_create(const char *label);

/* Adds a message to a repeated field, as in APPEND(model, graph, node, new_node). */
#define APPEND(model, owner, field, item)                                                          \
    model_append(model, &(owner)->field, &(owner)->n_##field, item)

/* `list` is the address of the array. An `item` of NULL is taken for a failed allocation. */
weft_status model_append(weft_model *model, void *list, size_t *count, void *item);

/* A message with no field set. NULL if out of memory. */
void *model_new_message(weft_model *model, const ProtobufCMessageDescriptor *type);

/* A tensor with no elements yet. It keeps `dims`. NULL if that is, or if out of memory. */
Onnx__TensorProto *model_new_tensor(weft_model *model, int32_t type, size_t rank, int64_t *dims);

/* Large tensors are read a piece at a time, each followed by model_done_with(). */
static inline byte_span piece_at(byte_span bytes, size_t offset)
{
    const size_t most = (size_t)8 << 20;
    size_t left = bytes.size - offset;
    return (byte_span){bytes.bytes + offset, left < most ? left : most};
}

/* Says that these bytes have been read, so that mapped ones need not stay in resident memory. */
void model_done_with(const weft_model *model, byte_span bytes);

/* Spelt "" or "ai.onnx", or left out. */
bool is_default_domain(const char *domain);
bool is_operator(const Onnx__NodeProto *node, const char *op);

/* Stores `number` for a caller who may have passed NULL. */
static inline void report_count(size_t *count, size_t number)
{
    if (count != NULL) {
        *count = number;
    }
}

#endif
