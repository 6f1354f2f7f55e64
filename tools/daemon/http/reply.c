#include "tools/daemon/http/reply.h"

#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>

#include "tools/common/memory_stream.h"
#include "tools/common/text.h"
#include "tools/daemon/clock.h"

#define EVENT_BLOCK_BYTES 4096

/* OpenAI's routes have errors of their own shape, and mark the end of their events. */
static bool speaks_openai(const exchange *request)
{
    return strncmp(request->path, "/v1/", strlen("/v1/")) == 0;
}

/* Time that we have taken must not count as the client's silence. A limit from 0 starts anew. */
static void restart_idle_time(const exchange *request)
{
    if (seconds_now() - request->started > 0.5) {
        MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
        MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  request->setup->limits.connection_idle_seconds);
    }
}

static bool add_header(struct MHD_Response *response, bool wanted, const char *name,
                       const char *value)
{
    return !wanted || MHD_add_response_header(response, name, value) == MHD_YES;
}

/* Takes over `response`, which may be NULL. */
static weft_status send_response(exchange *request, struct MHD_Response *response,
                                 const draft *answer)
{
    if (response == NULL) {
        return out_of_memory();
    }
    unsigned code = request->code != 0 ? request->code : MHD_HTTP_OK;
    bool is_last = request->server->is_draining || request->client->is_surplus;
    char json_size[24];
    (void)snprintf(json_size, sizeof json_size, "%zu", answer->json_size);
    bool is_queued =
        add_header(response, true, "Content-Type", answer->type) &&
        add_header(response, answer->json_size > 0, "Inference-Header-Content-Length", json_size) &&
        add_header(response, request->events != NULL, "Cache-Control", "no-cache") &&
        add_header(response, is_last, "Connection", "close") &&
        add_header(response, code == MHD_HTTP_UNAUTHORIZED, "WWW-Authenticate", "Bearer") &&
        add_header(response, code == MHD_HTTP_METHOD_NOT_ALLOWED, "Allow", request->allowed) &&
        add_header(response, code == MHD_HTTP_SERVICE_UNAVAILABLE, "Retry-After", "1") &&
        MHD_queue_response(request->connection, code, response) == MHD_YES;
    MHD_destroy_response(response);
    if (!is_queued) {
        return out_of_memory();
    }
    request->code = code;
    restart_idle_time(request);
    return WEFT_OK;
}

/* ---- Whole answers ---- */

weft_status reply_written(exchange *request, const char *type, writer_fn *write, const void *user)
{
    char *bytes = NULL;
    size_t size = 0;
    draft answer = {memory_stream_open(&bytes, &size), type, 0};
    if (answer.stream == NULL) {
        return out_of_memory();
    }
    weft_status status = write(&answer, user);
    bool is_whole = fclose(answer.stream) == 0 && bytes != NULL;
    struct MHD_Response *response =
        status == WEFT_OK && is_whole
            ? MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_FREE)
            : NULL;
    if (response == NULL) {
        free(bytes);
    }
    TRY(status);
    TRY(send_response(request, response, &answer));
    exchange_count(request);
    return WEFT_OK;
}

static weft_status write_json(draft *answer, const void *value)
{
    return value != NULL && json_dumpf(value, answer->stream, JSON_COMPACT) == 0 ? WEFT_OK
                                                                                 : out_of_memory();
}

weft_status reply_json(exchange *request, json_t *value)
{
    weft_status status = reply_written(request, TYPE_JSON, write_json, value);
    json_decref(value);
    return status;
}

static json_t *failure_json(const exchange *request)
{
    json_t *message = text_to_json(request->error != NULL ? request->error : "out of memory");
    if (!speaks_openai(request)) {
        return json_pack("{so}", "error", message);
    }
    bool is_ours = request->code >= MHD_HTTP_INTERNAL_SERVER_ERROR;
    return json_pack("{s{so ss sn sn}}", "error", "message", message, "type",
                     is_ours ? "server_error" : "invalid_request_error", "param", "code");
}

weft_status reply_failure(exchange *request)
{
    return reply_json(request, failure_json(request));
}

/* ---- Events ---- */

typedef struct event_stream {
    event_fn *next; /* NULL after the last */
    char *text;     /* of the event that is being sent */
    size_t size;
    size_t sent;
} event_stream;

/* JSON has no line break in it, so whatever it quotes stays inside the event. */
static bool fetch_event(exchange *request, event_stream *events)
{
    json_t *event = NULL;
    weft_status status = events->next(request, &event);
    if (status != WEFT_OK) {
        exchange_note_failure(request, status);
        event = failure_json(request);
    }
    bool is_end = status == WEFT_OK && event == NULL;
    if (status != WEFT_OK || is_end) {
        events->next = NULL;
        exchange_count(request);
    }
    char *json = is_end ? strdup("[DONE]") : json_dumps(event, JSON_COMPACT);
    json_decref(event);
    free(events->text);
    int size = json != NULL ? asprintf(&events->text, "data: %s\n\n", json) : -1;
    free(json);
    if (size < 0) {
        events->text = NULL;
        return false;
    }
    events->size = is_end && !speaks_openai(request) ? 0 : (size_t)size;
    events->sent = 0;
    restart_idle_time(request);
    return true;
}

static ssize_t read_events(void *user, uint64_t position, char *block, size_t room)
{
    (void)position;
    exchange *request = user;
    event_stream *events = request->events;
    if (events->sent == events->size && events->next != NULL && !fetch_event(request, events)) {
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    size_t size = events->size - events->sent < room ? events->size - events->sent : room;
    if (size == 0) {
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    memcpy(block, events->text + events->sent, size);
    events->sent += size;
    return (ssize_t)size;
}

weft_status reply_events(exchange *request, event_fn *next)
{
    request->events = calloc(1, sizeof *request->events);
    if (request->events == NULL) {
        return out_of_memory();
    }
    request->events->next = next;
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, EVENT_BLOCK_BYTES, read_events, request, NULL);
    return send_response(request, response, &(draft){.type = "text/event-stream; charset=utf-8"});
}

void event_stream_free(event_stream *events)
{
    if (events != NULL) {
        free(events->text);
        free(events);
    }
}
