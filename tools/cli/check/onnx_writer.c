#include "tools/cli/check/onnx_writer.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
};
enum {
    PORT_NAME = 1,
    PORT_TYPE = 2,
    TYPE_TENSOR = 1,
    TENSOR_TYPE_ELEMENT = 1
};

static void append(message *to, const void *bytes, size_t size)
{
    if (size == 0) {
        return;
    }
    unsigned char *grown = realloc(to->bytes, to->size + size);
    if (grown == NULL) {
        to->failed = true;
        return;
    }
    memcpy(grown + to->size, bytes, size);
    to->bytes = grown;
    to->size += size;
}

static void append_varint(message *to, uint64_t number)
{
    unsigned char bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) {
        bytes[size++] = (unsigned char)(number | 0x80);
    }
    bytes[size++] = (unsigned char)number;
    append(to, bytes, size);
}

void put_integer(message *to, unsigned field, int64_t number)
{
    append_varint(to, field << 3 | WIRE_VARINT);
    append_varint(to, (uint64_t)number);
}

void put_float(message *to, unsigned field, float number)
{
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    bits = htole32(bits);
    append_varint(to, field << 3 | WIRE_FIXED32);
    append(to, &bits, sizeof bits);
}

void put_bytes(message *to, unsigned field, const void *bytes, size_t size)
{
    append_varint(to, field << 3 | WIRE_BYTES);
    append_varint(to, size);
    append(to, bytes, size);
}

void put_text(message *to, unsigned field, const char *text)
{
    put_bytes(to, field, text, strlen(text));
}

void put_message(message *to, unsigned field, message *inner)
{
    put_bytes(to, field, inner->bytes, inner->size);
    to->failed |= inner->failed;
    free(inner->bytes);
    *inner = (message){0};
}

void put_tensor(message *to, unsigned field, const char *name, const weft_value *tensor)
{
    const weft_port port = {.size = sizeof port, .name = name};
    void *bytes = NULL;
    size_t size = 0;
    to->failed |= weft_value_to_proto(tensor, &port, &bytes, &size) != WEFT_OK;
    put_bytes(to, field, bytes, bytes != NULL ? size : 0);
    free(bytes);
}

void put_port(message *graph, unsigned field, const char *name, weft_type type)
{
    message port = {0};
    put_text(&port, PORT_NAME, name);
    if (type != WEFT_UNDEFINED) {
        message of_tensor = {0};
        message of_port = {0};
        put_integer(&of_tensor, TENSOR_TYPE_ELEMENT, type);
        put_message(&of_port, TYPE_TENSOR, &of_tensor);
        put_message(&port, PORT_TYPE, &of_port);
    }
    put_message(graph, field, &port);
}
