/*
 * Posts a body to the daemon's handlers, with the models of weftd.ini. An input is a path, headers
 * and a body, with lines as in HTTP. There is no socket and no thread: this file stands in for
 * libmicrohttpd's connection and for the decoders' workers.
 */
#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>

#include "tests/fuzz/fuzz.h"
#include "tools/daemon/decoders/workers.h"
#include "tools/daemon/http/exchange.h"
#include "tools/daemon/http/stages.h"

#define MOST_HEADERS 4

struct MHD_Connection {
    char *names[MOST_HEADERS];
    char *values[MOST_HEADERS];
    unsigned code; /* of the answer */
};

/* ---- The connection ---- */

/* libmicrohttpd's parser of forms calls this one too. */
WEFT_EXPORT enum MHD_Result MHD_lookup_connection_value_n(struct MHD_Connection *connection,
                                                          enum MHD_ValueKind kind, const char *key,
                                                          size_t key_size, const char **value_ptr,
                                                          size_t *value_size_ptr)
{
    (void)kind;
    (void)key_size;
    *value_ptr = MHD_lookup_connection_value(connection, kind, key);
    if (*value_ptr != NULL && value_size_ptr != NULL) {
        *value_size_ptr = strlen(*value_ptr);
    }
    return *value_ptr != NULL ? MHD_YES : MHD_NO;
}

const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                        const char *key)
{
    (void)kind;
    for (size_t i = 0; i < MOST_HEADERS; i++) {
        if (strcasecmp(connection->names[i], key) == 0) {
            return connection->values[i];
        }
    }
    return NULL;
}

const union MHD_ConnectionInfo *MHD_get_connection_info(struct MHD_Connection *connection,
                                                        enum MHD_ConnectionInfoType info_type, ...)
{
    static client peer = {.socket = -1};
    static const union MHD_ConnectionInfo info = {.socket_context = &peer};
    (void)connection;
    REQUIRE(info_type == MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    return &info;
}

enum MHD_Result MHD_set_connection_option(struct MHD_Connection *connection,
                                          enum MHD_CONNECTION_OPTION option, ...)
{
    (void)connection;
    (void)option;
    return MHD_YES;
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *connection, unsigned status_code,
                                   struct MHD_Response *response)
{
    (void)response;
    REQUIRE(connection->code == 0);
    connection->code = status_code;
    return MHD_YES;
}

/* ---- The workers ---- */

weft_status workers_start(workers *self, weft_decoder *decoder, size_t count)
{
    *self = (workers){.decoder = decoder, .count = count};
    return WEFT_OK;
}

void workers_stop(workers *self)
{
    (void)self;
}

void workers_add(workers *self, task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weft_result *result = NULL;
        weft_status status = weft_decoder_run(self->decoder, &tasks[i].asked, &result);
        tasks[i].done(&tasks[i], status, result);
    }
}

size_t workers_withdraw(workers *self, task *tasks, size_t count)
{
    (void)self;
    (void)tasks;
    (void)count;
    return 0;
}

/* ---- A request ---- */

static void post(server *daemon, struct MHD_Connection *connection, const char *path,
                 fuzz_part content)
{
    /* The headers come first, then the body in two pieces, then its end. */
    const size_t sizes[] = {0, content.size / 2, content.size - content.size / 2, 0};
    const size_t last = sizeof sizes / sizeof sizes[0] - 1;
    const char *piece = (const char *)content.bytes;
    void *context = NULL;
    for (size_t i = 0; i <= last && connection->code == 0; piece += sizes[i++]) {
        size_t size = sizes[i];
        if (size > 0 || i == 0 || i == last) {
            REQUIRE(stage_advance(daemon, connection, path, "POST", "HTTP/1.1", piece, &size,
                                  &context) == MHD_YES);
        }
    }
    /* No body is the server's fault. */
    REQUIRE(connection->code != 0 && connection->code != MHD_HTTP_INTERNAL_SERVER_ERROR);
    stage_complete(NULL, connection, &context, MHD_REQUEST_TERMINATED_COMPLETED_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static server daemon = {.lock = PTHREAD_MUTEX_INITIALIZER};
    if (daemon.current == NULL) {
        REQUIRE(setup_load(&(setup_source){.path = "weftd.ini"}, NULL, &daemon.current) == WEFT_OK);
    }
    struct MHD_Connection connection = {0};
    fuzz_part content = {bytes, size};
    fuzz_part head = fuzz_take(&content, "\r\n\r\n");
    char *path = fuzz_take_text(&head, "\r\n");
    for (size_t i = 0; i < MOST_HEADERS; i++) {
        connection.names[i] = fuzz_take_text(&head, ": ");
        connection.values[i] = fuzz_take_text(&head, "\r\n");
    }
    post(&daemon, &connection, path, content);
    for (size_t i = 0; i < MOST_HEADERS; i++) {
        free(connection.names[i]);
        free(connection.values[i]);
    }
    free(path);
    return 0;
}
