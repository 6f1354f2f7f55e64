#include "tools/daemon/http/exchange.h"

#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <microhttpd.h>

#include "tools/daemon/clock.h"

/* How soon a waiting request notices that its client has left. */
#define CHECK_SECONDS 0.05

const char *exchange_header(const exchange *self, const char *name)
{
    return MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

/* ---- Failing ---- */

weft_status exchange_refuse(exchange *self, unsigned code, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    self->code = code;
    return weft_fail(WEFT_ERROR_ARGUMENT, "%s", message);
}

weft_status exchange_refuse_model(exchange *self, const char *name)
{
    return exchange_refuse(self, MHD_HTTP_NOT_FOUND, "there is no model \"%.200s\"", name);
}

static unsigned code_for(const exchange *self, weft_status status)
{
    switch (status) {
    case WEFT_ERROR_ARGUMENT:
    case WEFT_ERROR_CONFIG:
    case WEFT_ERROR_UNSUPPORTED:
        return MHD_HTTP_BAD_REQUEST;
    case WEFT_ERROR_DEADLINE:
        return MHD_HTTP_GATEWAY_TIMEOUT;
    case WEFT_ERROR_CANCELLED:
        return self->server->is_cancelling ? MHD_HTTP_SERVICE_UNAVAILABLE : CODE_CLIENT_LEFT;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void exchange_note_failure(exchange *self, weft_status status)
{
    if (self->error != NULL) {
        return;
    }
    /* The library knows only that it was told to stop. */
    if (status == WEFT_ERROR_CANCELLED || status == WEFT_ERROR_DEADLINE) {
        weft_status reason = exchange_check(self);
        status = reason != WEFT_OK ? reason : status;
    }
    if (self->code < MHD_HTTP_BAD_REQUEST) {
        self->code = code_for(self, status);
    }
    const char *message = weft_last_error();
    self->error =
        strdup(self->listed != NULL ? model_hide_path(self->listed->model, message) : message);
}

/* ---- The queue ---- */

weft_status exchange_admit(exchange *self)
{
    atomic_size_t *pending = &self->listed->record->pending;
    size_t seen = *pending;
    self->is_for_model = true;
    do {
        if (seen >= self->setup->limits.queue) {
            return exchange_refuse(self, MHD_HTTP_SERVICE_UNAVAILABLE,
                                   "model \"%s\" is busy with %zu requests (max_queue)",
                                   self->listed->name, seen);
        }
    } while (!atomic_compare_exchange_weak(pending, &seen, seen + 1));
    self->is_admitted = true;
    return WEFT_OK;
}

void exchange_count(exchange *self)
{
    if (self->is_counted) {
        return;
    }
    self->is_counted = true;
    if (self->is_admitted) {
        self->listed->record->pending--;
    }
    count_request(self->is_for_model ? &self->listed->record->requests
                                     : &self->server->other_requests,
                  self->code, seconds_now() - self->started);
}

/* ---- Reasons to stop ---- */

void exchange_limit_time(exchange *self, double seconds)
{
    self->deadline = fmin(self->deadline, self->started + seconds);
}

weft_status exchange_check(const exchange *self)
{
    if (self->server->is_cancelling) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the server is stopping");
    }
    if (seconds_now() >= self->deadline) {
        return weft_fail(WEFT_ERROR_DEADLINE, "the request's deadline of %.6g s has passed",
                         self->deadline - self->started);
    }
    struct pollfd peer = {.fd = self->client->socket, .events = POLLRDHUP};
    if (poll(&peer, 1, 0) > 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the client has left");
    }
    return WEFT_OK;
}

weft_status exchange_wait(const exchange *self, pthread_cond_t *condition, pthread_mutex_t *lock)
{
    double whole = 0;
    double part = modf(fmin(seconds_now() + CHECK_SECONDS, self->deadline), &whole);
    const struct timespec until = {(time_t)whole, (long)(part * 1e9)};
    bool was_woken = pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
    return was_woken ? WEFT_OK : exchange_check(self);
}
