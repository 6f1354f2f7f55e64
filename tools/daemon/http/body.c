#include "tools/daemon/http/body.h"

#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tools/daemon/http/exchange.h"

/* With this, zlib takes both its own header and gzip's. */
#define EITHER_HEADER 32

static weft_status too_large(exchange *request)
{
    return exchange_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
                           "the body has more than %zu bytes (max_body_bytes)",
                           request->setup->limits.body_bytes);
}

/* Memory is taken as bytes arrive, not when they are announced. */
static weft_status append(exchange *request, const void *bytes, size_t size)
{
    body *self = &request->body;
    size_t limit = request->setup->limits.body_bytes;
    if (size > limit - self->size) {
        return too_large(request);
    }
    size_t needed = self->size + size;
    if (needed >= self->capacity) {
        size_t capacity = (needed < limit / 2 ? 2 * needed : limit) + 1;
        char *grown = realloc(self->bytes, capacity);
        if (grown == NULL) {
            return out_of_memory();
        }
        self->bytes = grown;
        self->capacity = capacity;
    }
    memcpy(self->bytes + self->size, bytes, size);
    self->size = needed;
    self->bytes[needed] = '\0';
    return WEFT_OK;
}

size_t body_announced_size(const exchange *request)
{
    const char *length = exchange_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length != NULL ? strtoul(length, NULL, 10) : 0;
}

weft_status body_begin(exchange *request)
{
    if (body_announced_size(request) > request->setup->limits.body_bytes) {
        return too_large(request);
    }
    const char *encoding = exchange_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding == NULL || strcasecmp(encoding, "identity") == 0) {
        return WEFT_OK;
    }
    if (strcasecmp(encoding, "gzip") != 0 && strcasecmp(encoding, "deflate") != 0) {
        return exchange_refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                               "Content-Encoding is \"%.40s\", but can be gzip or deflate",
                               encoding);
    }
    z_stream *inflater = calloc(1, sizeof *inflater);
    request->body.inflater = inflater;
    if (inflater == NULL || inflateInit2(inflater, MAX_WBITS + EITHER_HEADER) != Z_OK) {
        return out_of_memory();
    }
    return WEFT_OK;
}

/* Compressed streams may follow each other, as in gzip's files. */
static weft_status inflate_piece(exchange *request, z_stream *inflater)
{
    unsigned char block[16384];
    do {
        inflater->next_out = block;
        inflater->avail_out = sizeof block;
        int result = inflate(inflater, Z_NO_FLUSH);
        if (result == Z_STREAM_END) {
            (void)inflateReset(inflater);
        } else if (result != Z_OK && result != Z_BUF_ERROR) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "the body cannot be decompressed: %s",
                             inflater->msg != NULL ? inflater->msg : zError(result));
        }
        TRY(append(request, block, sizeof block - inflater->avail_out));
    } while (inflater->avail_in > 0 || inflater->avail_out == 0);
    return WEFT_OK;
}

weft_status body_add(exchange *request, const char *piece, size_t size)
{
    z_stream *inflater = request->body.inflater;
    if (inflater == NULL) {
        return append(request, piece, size);
    }
    inflater->next_in = (const unsigned char *)piece;
    inflater->avail_in = (unsigned)size;
    return inflate_piece(request, inflater);
}

weft_status body_end(exchange *request)
{
    if (request->body.inflater != NULL && request->body.inflater->total_in > 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the compressed body is cut short");
    }
    return append(request, "", 0);
}

void body_free(body *self)
{
    if (self->inflater != NULL) {
        (void)inflateEnd(self->inflater);
    }
    free(self->inflater);
    free(self->bytes);
    *self = (body){0};
}
