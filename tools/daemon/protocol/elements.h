/* A tensor's elements in the protocol's two forms: a JSON array, and little-endian bytes. */
#ifndef TOOLS_DAEMON_PROTOCOL_ELEMENTS_H
#define TOOLS_DAEMON_PROTOCOL_ELEMENTS_H

#include <stdio.h>

#include <weft/weft.h>

/* What a request says that a tensor is. */
typedef struct tensor_form {
    weft_type type;
    size_t rank;
    int64_t dims[WEFT_MAX_RANK];
    size_t count;
} tensor_form;

/*
 * Reads the array at `text`, which is flat or nested as the shape is. It must close before `end`,
 * and a NUL must stand there or later. The caller releases `*tensor`, also after a failure.
 */
weft_status elements_from_json(const tensor_form *form, const char *text, const char *end,
                               weft_value **tensor);

/* Writes a flat array. Fails for strings that are not UTF-8. */
weft_status elements_to_json(const weft_value *tensor, FILE *stream);

weft_status elements_from_bytes(const tensor_form *form, const char *bytes, size_t size,
                                weft_value **tensor);
size_t elements_byte_size(const weft_value *tensor);
void elements_to_bytes(const weft_value *tensor, FILE *stream);

#endif
