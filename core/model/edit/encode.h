/* From a tree back to protobuf bytes. Tensors go straight from where they lie to the output. */
#ifndef CORE_MODEL_EDIT_ENCODE_H
#define CORE_MODEL_EDIT_ENCODE_H

#include <stdio.h>

#include "core/model/edit/editable.h"

/* Where bytes go: to `stream` or to `buffer`. With neither, they are only counted. */
typedef struct byte_sink {
    const weft_model *model; /* whose bytes they are */
    bool embeds;             /* external tensors are written as if they were not */
    FILE *stream;
    uint8_t *buffer;
    uint64_t size;
    int error; /* the errno of the first write that failed, after which none is tried */
} byte_sink;

void sink_put(byte_sink *sink, byte_span bytes);

void encode_message(byte_sink *sink, const ProtobufCMessage *message);

/* Fails if the message would be larger than protobuf's readers take. */
weft_status encode_check_size(const ProtobufCMessage *message, bool embeds, size_t *size);

/* With every tensor embedded. The caller frees `*bytes`. */
weft_status encode_to_memory(const weft_model *model, const ProtobufCMessage *message, void **bytes,
                             size_t *size);

#endif
