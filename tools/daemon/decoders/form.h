/* A body of multipart/form-data. */
#ifndef TOOLS_DAEMON_DECODERS_FORM_H
#define TOOLS_DAEMON_DECODERS_FORM_H

#include "tools/daemon/http/exchange.h"

#define MOST_FIELDS 64

typedef struct form_field {
    char name[64];
    const char *value; /* a NUL follows it */
    size_t size;
} form_field;

typedef struct form {
    size_t count;
    form_field fields[MOST_FIELDS];
    char *values; /* all of them, for the holder to free, also after a failure */
    size_t used;
    size_t room;
    const char *problem;
} form;

/* Fills a zeroed form. */
weft_status form_read(const exchange *request, form *self);

/* The first of this name, or NULL. */
const form_field *form_find(const form *self, const char *name);

#endif
