/* The ways to answer a request. */
#ifndef TOOLS_DAEMON_HTTP_REPLY_H
#define TOOLS_DAEMON_HTTP_REPLY_H

#include <stdio.h>

#include "tools/daemon/http/exchange.h"

#define TYPE_JSON "application/json"

/* Takes over `value`. NULL, as from a failed json_pack(), is a failure. */
weft_status reply_json(exchange *request, json_t *value);

/* An answer that is being written. */
typedef struct draft {
    FILE *stream;
    const char *type;
    size_t json_size; /* if binary tensors follow the JSON; else 0 */
} draft;

typedef weft_status writer_fn(draft *answer, const void *user);

/* Answers with what `write` prints, whose errors it need not check. */
weft_status reply_written(exchange *request, const char *type, writer_fn *write, const void *user);

/* Waits for the next event, and gives it away. NULL is the end. */
typedef weft_status event_fn(exchange *request, json_t **event);

/* Answers with server-sent events. A failure of `next` becomes the last one. */
weft_status reply_events(exchange *request, event_fn *next);

/* Answers with the failure that has been noted. If even that fails, close the connection. */
weft_status reply_failure(exchange *request);

void event_stream_free(struct event_stream *events);

#endif
