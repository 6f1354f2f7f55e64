/* As much of ONNX's wire format as a model of a few nodes needs. */
#ifndef TOOLS_CLI_CHECK_ONNX_WRITER_H
#define TOOLS_CLI_CHECK_ONNX_WRITER_H

#include "tools/cli/cli.h"

/* The numbers of fields, by message. */
enum {
    MODEL_IR_VERSION = 1,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8
};
enum {
    OPSET_DOMAIN = 1,
    OPSET_VERSION = 2
};
enum {
    GRAPH_NODE = 1,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12
};
enum {
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_OP = 4,
    NODE_ATTRIBUTE = 5,
    NODE_DOMAIN = 7
};
enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_KIND = 20
};

/* An attribute's value lies in the field after the number of its kind. */
typedef enum attribute_kind {
    KIND_FLOAT = 1,
    KIND_INT = 2,
    KIND_STRING = 3,
    KIND_TENSOR = 4,
    KIND_FLOATS = 6,
    KIND_INTS = 7,
    KIND_STRINGS = 8
} attribute_kind;

/* It starts zeroed. A failure sticks, and passes to the message that it is put in. */
typedef struct message {
    unsigned char *bytes;
    size_t size;
    bool failed;
} message;

void put_integer(message *to, unsigned field, int64_t number);
void put_float(message *to, unsigned field, float number);
void put_bytes(message *to, unsigned field, const void *bytes, size_t size);
void put_text(message *to, unsigned field, const char *text);

/* Frees `inner`. */
void put_message(message *to, unsigned field, message *inner);

void put_tensor(message *to, unsigned field, const char *name, const weft_value *tensor);

/* A graph's input or output, of any shape. WEFT_UNDEFINED leaves its type open too. */
void put_port(message *graph, unsigned field, const char *name, weft_type type);

#endif
