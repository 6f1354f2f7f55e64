/* One number or boolean as JSON, in the protocol's types. */
#ifndef TOOLS_DAEMON_PROTOCOL_SCALAR_H
#define TOOLS_DAEMON_PROTOCOL_SCALAR_H

#include <stdio.h>

#include <weft/weft.h>

/* Stores the value at `text` and returns its end, or NULL if it is no value of this type. */
const char *scalar_read(const char *text, weft_type type, void *element);

/* With enough digits to give the same bits back. NaN and Infinity are written as Python does. */
void scalar_write(FILE *stream, weft_type type, const void *element);

#endif
