/* A model as it is stored: the protobuf tree, unknown fields included, and the files behind it. */
#ifndef CORE_MODEL_DOCUMENT_H
#define CORE_MODEL_DOCUMENT_H

#include "core/base/table.h"
#include "core/model/wire.h"

/* Start from a zeroed one, and close it whether or not it opened. */
typedef struct document {
    region memory;
    Onnx__ModelProto *tree; /* it has a graph */
    const char *folder;     /* where external data lies: "" or ending in '/'; NULL without a file */
    size_t size;            /* of the model, and of the data files that have been needed */
    mapping *mappings;      /* the model's file, and the data files that have been needed */
    table data_files;       /* location to mapping */
} document;

/* Errors do not name the file. */
weft_status document_open_file(document *stored, const char *path);

/* `content` must outlive whatever is read from the document. */
weft_status document_open_memory(document *stored, byte_span content);

void document_close(document *stored);

/* Maps the `size` bytes that a tensor's external_data points to. They last as `mappings` do. */
weft_status document_external_data(document *stored, const Onnx__TensorProto *tensor, size_t size,
                                   byte_span *elements);

/* The file that a tensor's external_data names, or "". */
const char *document_external_location(const Onnx__TensorProto *tensor);

/* The length that a tensor's external_data states, or 0 if it states none. */
weft_status document_external_length(const Onnx__TensorProto *tensor, uint64_t *length);

/* protobuf-c has NULL for a string that is not set. */
static inline const char *text_or_empty(const char *text)
{
    return text != NULL ? text : "";
}

#endif
