/* The body of a request, gathered piece by piece and decompressed. */
#ifndef TOOLS_DAEMON_HTTP_BODY_H
#define TOOLS_DAEMON_HTTP_BODY_H

#include "tools/daemon/model.h"

typedef struct body {
    char *bytes; /* once it is whole, a NUL follows them */
    size_t size;
    size_t capacity;
    struct z_stream_s *inflater; /* or NULL */
} body;

/* These fail for a body that is too large, or that cannot be decompressed. */
weft_status body_begin(exchange *request);
weft_status body_add(exchange *request, const char *piece, size_t size);
weft_status body_end(exchange *request);

/* What Content-Length announces, or 0. */
size_t body_announced_size(const exchange *request);

void body_free(body *self);

#endif
