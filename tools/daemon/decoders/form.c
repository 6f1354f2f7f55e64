#include "tools/daemon/decoders/form.h"

#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>

#define BUFFER_BYTES 65536

static enum MHD_Result give_up(form *self, const char *problem)
{
    self->problem = problem;
    return MHD_NO;
}

/* A value comes in pieces, of which the first may be empty. */
static enum MHD_Result take_piece(void *user, enum MHD_ValueKind kind, const char *name,
                                  const char *file_name, const char *type, const char *encoding,
                                  const char *piece, uint64_t offset, size_t size)
{
    (void)kind;
    (void)file_name;
    (void)type;
    (void)encoding;
    form *self = user;
    if (name == NULL) {
        return give_up(self, "has a part without name=\"...\"");
    }
    form_field *field = &self->fields[self->count > 0 ? self->count - 1 : 0];
    if (self->count == 0 || (offset == 0 && (field->size > 0 || strcmp(field->name, name) != 0))) {
        if (self->count == MOST_FIELDS) {
            return give_up(self, "has too many fields");
        }
        field = &self->fields[self->count++];
        (void)snprintf(field->name, sizeof field->name, "%s", name);
        field->value = self->values + ++self->used;
    }
    if (size >= self->room - self->used) {
        return MHD_NO;
    }
    memcpy(self->values + self->used, piece, size);
    self->used += size;
    field->size += size;
    return MHD_YES;
}

weft_status form_read(const exchange *request, form *self)
{
    const char *wanted = MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA;
    const char *type = exchange_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    self->room = request->body.size + MOST_FIELDS + 1;
    self->values = calloc(self->room, 1);
    if (self->values == NULL) {
        return out_of_memory();
    }
    struct MHD_PostProcessor *parser =
        type != NULL && strncasecmp(type, wanted, strlen(wanted)) == 0
            ? MHD_create_post_processor(request->connection, BUFFER_BYTES, take_piece, self)
            : NULL;
    if (parser == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "Content-Type must be %s, with a boundary", wanted);
    }
    bool is_whole = MHD_post_process(parser, request->body.bytes, request->body.size) == MHD_YES;
    is_whole &= MHD_destroy_post_processor(parser) == MHD_YES;
    if (!is_whole) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the form %s",
                         self->problem != NULL ? self->problem : "is malformed or cut short");
    }
    return WEFT_OK;
}

const form_field *form_find(const form *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->fields[i].name, name) == 0) {
            return &self->fields[i];
        }
    }
    return NULL;
}
