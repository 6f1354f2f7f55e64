#include "tools/daemon/sessions/batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/daemon/clock.h"

weft_status batch_init(batch *self, weft_session *session, size_t capacity)
{
    const weft_signature *signature = weft_session_signature(session);
    *self = (batch){
        .signature = signature,
        .steps = calloc(capacity, sizeof(step *)),
        .streams = calloc(capacity, sizeof(weft_stream *)),
        .inputs = calloc(capacity, (signature->input_count + 1) * sizeof(weft_value *)),
        .outputs = calloc(capacity, (signature->output_count + 1) * sizeof(weft_value *)),
    };
    if (self->steps == NULL || self->streams == NULL || self->inputs == NULL ||
        self->outputs == NULL) {
        return out_of_memory();
    }
    return weft_run_create(session, &self->run);
}

void batch_free(batch *self)
{
    weft_run_free(self->run);
    free(self->steps);
    free(self->streams);
    free(self->inputs);
    free(self->outputs);
}

/* ---- What can run together ---- */

static bool may_have_rows(const weft_port *port)
{
    bool has_free_axis = port->rank < 0;
    for (int32_t i = 0; i < port->rank; i++) {
        has_free_axis |= port->dims[i] < 0;
    }
    return has_free_axis;
}

static bool inputs_agree(const weft_port *port, const weft_value *one, const weft_value *other)
{
    if (one == NULL || other == NULL) {
        return one == other;
    }
    weft_type type = weft_value_type(one);
    size_t rank = weft_value_rank(one);
    if (type != weft_value_type(other) || rank != weft_value_rank(other) ||
        memcmp(weft_value_dims(one), weft_value_dims(other), rank * sizeof(int64_t)) != 0) {
        return false;
    }
    size_t size = weft_value_count(one) * weft_type_size(type);
    return may_have_rows(port) || size == 0 ||
           memcmp(weft_value_data(one), weft_value_data(other), size) == 0;
}

bool steps_agree(const weft_signature *signature, const step *one, const step *other)
{
    bool agree = one->stream != NULL && other->stream != NULL;
    for (size_t i = 0; agree && i < signature->input_count; i++) {
        agree = inputs_agree(signature->inputs[i], one->inputs[i], other->inputs[i]);
    }
    return agree;
}

/* ---- Running ---- */

typedef struct step_span {
    step *const *steps;
    size_t count;
} step_span;

static int is_abandoned(void *user)
{
    const step_span *span = user;
    for (size_t i = 0; i < span->count; i++) {
        if (exchange_check(span->steps[i]->request) == WEFT_OK) {
            return 0;
        }
    }
    return 1;
}

static weft_status run_plain(const batch *self, const step *only)
{
    for (size_t i = 0; i < self->signature->input_count; i++) {
        TRY(weft_run_bind_input(self->run, i, only->inputs[i]));
    }
    TRY(weft_run_execute(self->run));
    for (size_t i = 0; i < self->signature->output_count; i++) {
        only->outputs[i] = weft_value_retain(weft_run_output(self->run, i));
    }
    return WEFT_OK;
}

static weft_status feed_streams(const batch *self, step_span span)
{
    size_t input_count = self->signature->input_count;
    size_t output_count = self->signature->output_count;
    for (size_t i = 0; i < span.count; i++) {
        self->streams[i] = span.steps[i]->stream;
        memcpy(&self->inputs[i * input_count], span.steps[i]->inputs,
               input_count * sizeof(weft_value *));
    }
    TRY(weft_run_feed(self->run, self->streams, span.count, self->inputs, self->outputs));
    for (size_t i = 0; i < span.count; i++) {
        memcpy(span.steps[i]->outputs, &self->outputs[i * output_count],
               output_count * sizeof(weft_value *));
    }
    return WEFT_OK;
}

/* It goes on for as long as any of the requests wants it. */
static weft_status run_together(const batch *self, step_span span)
{
    double deadline = 0;
    for (size_t i = 0; i < span.count; i++) {
        deadline = fmax(deadline, span.steps[i]->request->deadline);
    }
    weft_run_set_deadline(self->run, isinf(deadline) ? -1 : fmax(deadline - seconds_now(), 0));
    weft_run_poll(self->run, is_abandoned, &span);
    weft_status status =
        span.steps[0]->stream != NULL ? feed_streams(self, span) : run_plain(self, span.steps[0]);
    weft_run_poll(self->run, NULL, NULL);
    weft_run_reset(self->run);
    return status;
}

/* A failure changes no stream, so halving the span finds the steps that are to blame. */
static void run_span(const batch *self, step_span span)
{
    weft_status status = run_together(self, span);
    bool was_stopped = status == WEFT_ERROR_CANCELLED || status == WEFT_ERROR_DEADLINE;
    if (status != WEFT_OK && !was_stopped && span.count > 1) {
        size_t half = span.count / 2;
        run_span(self, (step_span){span.steps, half});
        run_span(self, (step_span){span.steps + half, span.count - half});
        return;
    }
    for (size_t i = 0; i < span.count; i++) {
        span.steps[i]->status = status;
        span.steps[i]->message = status != WEFT_OK ? strdup(weft_last_error()) : NULL;
    }
}

void batch_run(batch *self)
{
    record *kept = self->steps[0]->request->listed->record;
    kept->runs++;
    kept->run_requests += self->count;
    run_span(self, (step_span){self->steps, self->count});
}
