#include "tools/daemon/http/stages.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "tools/daemon/clock.h"
#include "tools/daemon/http/reply.h"
#include "tools/daemon/log.h"
#include "tools/daemon/routes.h"

#define LINGER_SECONDS 5

static exchange *begin(server *owner, struct MHD_Connection *connection, const char *method,
                       const char *path)
{
    client *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    size_t text_size = strlen(method) + 1 + strlen(path) + 1;
    exchange *self = peer != NULL ? malloc(sizeof *self + text_size) : NULL;
    if (self == NULL) {
        return NULL;
    }
    owner->requests++;
    *self = (exchange){
        .server = owner,
        .setup = server_setup(owner),
        .client = peer,
        .connection = connection,
        .method = (char *)(self + 1),
        .started = seconds_now(),
    };
    self->path = stpcpy(self->method, method) + 1;
    (void)stpcpy(self->path, path);
    self->deadline = self->started + self->setup->limits.request_seconds;
    return self;
}

static void note(exchange *self, weft_status status)
{
    if (status != WEFT_OK) {
        exchange_note_failure(self, status);
        body_free(&self->body);
    }
}

/* A refusal waits for the body, which keeps the connection usable, unless that is too costly. */
static enum MHD_Result take_headers(exchange *self)
{
    weft_status status = route_request(self);
    note(self, status == WEFT_OK ? body_begin(self) : status);
    self->must_linger =
        self->code != 0 && (exchange_header(self, MHD_HTTP_HEADER_EXPECT) != NULL ||
                            body_announced_size(self) > self->setup->limits.body_bytes);
    return !self->must_linger || reply_failure(self) == WEFT_OK ? MHD_YES : MHD_NO;
}

/* Nothing can be answered in the middle of a body. */
static enum MHD_Result take_piece(exchange *self, const char *piece, size_t size)
{
    if (seconds_now() >= self->deadline) {
        note(self, WEFT_ERROR_DEADLINE);
        return MHD_NO;
    }
    if (self->code == 0) {
        note(self, body_add(self, piece, size));
    }
    return MHD_YES;
}

static weft_status handle(exchange *self)
{
    TRY(body_end(self));
    if (self->is_for_model) {
        TRY(exchange_admit(self));
    }
    return self->handler(self);
}

static enum MHD_Result answer(exchange *self)
{
    if (self->code == 0) {
        weft_status status = handle(self);
        if (status == WEFT_OK) {
            return MHD_YES;
        }
        exchange_note_failure(self, status);
    }
    return reply_failure(self) == WEFT_OK ? MHD_YES : MHD_NO;
}

enum MHD_Result stage_advance(void *owner, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **context)
{
    (void)version;
    if (*context == NULL) {
        *context = begin(owner, connection, method, path);
        return *context != NULL ? take_headers(*context) : MHD_NO;
    }
    size_t size = *piece_size;
    *piece_size = 0;
    return size > 0 ? take_piece(*context, piece, size) : answer(*context);
}

/* To close a socket with unread bytes resets it, and a client that is still sending hears nothing.
 */
static void linger(const exchange *self)
{
    double deadline = seconds_now() + LINGER_SECONDS;
    struct pollfd peer = {.fd = self->client->socket, .events = POLLIN};
    char block[16384];
    while (seconds_now() < deadline && poll(&peer, 1, 1000) > 0 &&
           recv(peer.fd, block, sizeof block, 0) > 0) {
    }
}

void stage_complete(void *user, struct MHD_Connection *connection, void **context,
                    enum MHD_RequestTerminationCode ending)
{
    (void)user;
    (void)connection;
    exchange *self = *context;
    if (self == NULL) {
        return;
    }
    *context = NULL;
    if (self->finish != NULL) {
        self->finish(self->work);
    }
    if (ending != MHD_REQUEST_TERMINATED_COMPLETED_OK && self->error == NULL) {
        bool was_silent = ending == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED;
        exchange_note_failure(self, exchange_refuse(self, CODE_CLIENT_LEFT, "the client has %s",
                                                    was_silent ? "been silent too long" : "left"));
    }
    exchange_count(self);
    if (self->setup->log_requests) {
        log_request(self->client->name.text, self->code, seconds_now() - self->started,
                    self->method, self->path, self->error);
    }
    if (self->must_linger) {
        linger(self);
    }
    event_stream_free(self->events);
    body_free(&self->body);
    free(self->error);
    setup_release(self->setup);
    self->server->requests--;
    free(self);
}
