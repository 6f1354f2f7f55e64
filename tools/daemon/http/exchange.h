/* One request and its answer. Only the connection's thread uses it, except as noted. */
#ifndef TOOLS_DAEMON_HTTP_EXCHANGE_H
#define TOOLS_DAEMON_HTTP_EXCHANGE_H

#include "tools/common/status.h"
#include "tools/daemon/http/body.h"
#include "tools/daemon/http/server.h"

/* The status for a client that has left, as nginx logs it. */
#define CODE_CLIENT_LEFT 499

/* Answers a request, by one of the calls in reply.h, or fails. */
typedef weft_status handler_fn(exchange *request);

struct exchange {
    server *server;
    setup *setup;
    client *client;
    struct MHD_Connection *connection;
    char *method;
    char *path;
    body body;
    double started;
    double deadline;

    handler_fn *handler;
    const char *allowed;   /* the route's method */
    const listing *listed; /* the model that it names, or NULL */
    bool is_for_model;     /* it asks that model to run, and counts among its requests */
    bool is_admitted;

    unsigned code; /* 0 until it is answered or refused */
    char *error;
    bool is_counted;
    bool must_linger; /* it was answered before its body had come */

    /* If set, this is called last of all, whether the answer was sent or not. */
    void (*finish)(void *work);
    void *work;
    struct event_stream *events;
};

/* A header's value, or NULL. */
const char *exchange_header(const exchange *self, const char *name);

/*
 * Fails with an HTTP status. Without this, WEFT_ERROR_ARGUMENT, _CONFIG and _UNSUPPORTED are 400,
 * and most other failures 500.
 */
weft_status exchange_refuse(exchange *self, unsigned code, const char *format, ...)
    WEFT_PRINTF(3, 4);

/* Fails with 404 for a name that is not served. */
weft_status exchange_refuse_model(exchange *self, const char *name);

/* Takes a place in the queue of `listed` until the exchange ends, or fails with 503. */
weft_status exchange_admit(exchange *self);

/* Brings the deadline forward to this long after the request's arrival. */
void exchange_limit_time(exchange *self, double seconds);

/*
 * Fails if the deadline has passed, the client has left or the server is cancelling. Any thread may
 * call it. It makes a system call.
 */
weft_status exchange_check(const exchange *self);

/* Waits a little for `condition`, so call it in a loop. If nothing came, as exchange_check(). */
weft_status exchange_wait(const exchange *self, pthread_cond_t *condition, pthread_mutex_t *lock);

/* Sets `code` and `error` from a failure and this thread's message, unless `error` is set. */
void exchange_note_failure(exchange *self, weft_status status);

/* Adds it to the metrics, once, and gives up its place in the queue. */
void exchange_count(exchange *self);

#endif
