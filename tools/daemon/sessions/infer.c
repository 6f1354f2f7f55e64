/* A session's answer to /infer: a plain run, or a step of a stream. */
#include <stdlib.h>

#include "tools/daemon/sessions/sequence.h"
#include "tools/daemon/sessions/served_session.h"

/* ---- From names to positions, and back ---- */

/* A stream's first request may give states in place of their usual start. */
static weft_status place_inputs(const served_session *self, const inference *call, bool is_start,
                                const step *work)
{
    for (size_t i = 0; i < call->input_count; i++) {
        const named_tensor *input = &call->inputs[i];
        size_t index = 0;
        TRY(weft_session_find_input(self->session, input->name, &index));
        if (work->inputs[index] != NULL) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" is given twice", input->name);
        }
        work->inputs[index] = input->value;
    }
    const weft_state *state = NULL;
    for (size_t i = 0; (state = weft_session_state(self->session, i)) != NULL; i++) {
        const weft_port *port = self->signature->inputs[state->input];
        weft_value **given = &work->inputs[state->input];
        if (work->stream == NULL && *given == NULL && !port->has_default) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "this model has states: give a sequence_id, or input \"%s\"",
                             port->name);
        }
        if (is_start && *given != NULL) {
            TRY(weft_stream_set(work->stream, state->input, *given));
            *given = NULL;
        }
    }
    return WEFT_OK;
}

/* Unless it asks, a stream's client gets no state. */
static weft_status choose_outputs(const served_session *self, inference *call, bool is_stream)
{
    if (call->output_count > self->signature->output_count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%zu outputs are asked for, but the model has %zu",
                         call->output_count, self->signature->output_count);
    }
    for (size_t i = 0; i < call->output_count; i++) {
        size_t index = 0;
        TRY(weft_session_find_output(self->session, call->outputs[i].name, &index));
    }
    bool wants_all = call->output_count == 0;
    for (size_t i = 0; wants_all && i < self->signature->output_count; i++) {
        if (!is_stream || state_of_output(self, i) == NULL) {
            TRY(inference_add_output(call, self->signature->outputs[i]->name));
        }
    }
    return WEFT_OK;
}

static weft_status take_outputs(const served_session *self, inference *call, const step *work)
{
    for (size_t i = 0; i < call->output_count; i++) {
        named_tensor *output = &call->outputs[i];
        size_t index = 0;
        TRY(weft_session_find_output(self->session, output->name, &index));
        const weft_state *state = work->stream != NULL ? state_of_output(self, index) : NULL;
        if (state != NULL) {
            TRY(weft_stream_get(work->stream, state->input, &output->value));
        } else {
            output->value = weft_value_retain(work->outputs[index]);
        }
    }
    return WEFT_OK;
}

/* ---- A step ---- */

static weft_status run_placed(served_session *self, inference *call, bool is_start,
                              const step *work)
{
    TRY(place_inputs(self, call, is_start, work));
    TRY(choose_outputs(self, call, work->stream != NULL));
    TRY(batcher_run(&self->queue, work));
    TRY(take_outputs(self, call, work));
    return inference_reply(work->request, call);
}

static weft_status run_step(const held_stream *held, exchange *request, inference *call,
                            bool is_start)
{
    served_session *self = (served_session *)held->owner;
    const weft_signature *signature = self->signature;
    weft_value **values =
        calloc(signature->input_count + signature->output_count + 1, sizeof *values);
    if (values == NULL) {
        return out_of_memory();
    }
    step work = {request, held->stream, .inputs = values,
                 .outputs = values + signature->input_count};
    weft_status status = run_placed(self, call, is_start, &work);
    for (size_t i = 0; i < signature->output_count; i++) {
        weft_value_release(work.outputs[i]);
    }
    free(values);
    return status;
}

/* ---- Requests ---- */

static bool has_states(const served_session *self)
{
    return weft_session_state(self->session, 0) != NULL;
}

/* Only streams are batched, so a request that may be gets one that carries nothing. */
static weft_status run_once(served_session *self, exchange *request, inference *call)
{
    held_stream held = {NULL, &self->base};
    if (self->queue.batch_size > 1 && !has_states(self)) {
        TRY(weft_stream_open(self->session, &held.stream));
    }
    weft_status status = run_step(&held, request, call, false);
    weft_stream_free(held.stream);
    return status;
}

/* A start that fails leaves any earlier stream of its id as it was. */
static weft_status start_stream(served_session *self, exchange *request, inference *call,
                                held_stream *held)
{
    if (!has_states(self)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "this model has no state, so it takes no sequence_id");
    }
    held_stream fresh = {NULL, model_retain(&self->base)};
    weft_status status = weft_stream_open(self->session, &fresh.stream);
    if (status == WEFT_OK) {
        status = run_step(&fresh, request, call, true);
    }
    held_stream_drop(status == WEFT_OK ? held : &fresh);
    if (status == WEFT_OK) {
        *held = fresh;
    }
    return status;
}

static weft_status take_turn(served_session *self, exchange *request, inference *call,
                             const sequence *named, held_stream *held)
{
    if (named->is_start) {
        TRY(start_stream(self, request, call, held));
    } else if (named->is_end && call->input_count == 0) {
        TRY(inference_reply(request, call));
    } else {
        TRY(run_step(held, request, call, false));
    }
    if (named->is_end) {
        held_stream_drop(held);
    }
    return WEFT_OK;
}

static weft_status answer(served_session *self, exchange *request, inference *call)
{
    sequence named;
    TRY(inference_read(request, call));
    TRY(sequence_read(call, &named));
    if (named.id[0] == '\0') {
        return run_once(self, request, call);
    }
    stream_table *streams = &request->listed->record->streams;
    stream_turn turn;
    TRY(stream_table_enter(streams, request, named.id, named.is_start, &turn));
    weft_status status = take_turn(self, request, call, &named, &turn.slot->held);
    stream_table_leave(streams, &turn);
    return status;
}

weft_status session_infer(model *served, exchange *request)
{
    inference call;
    weft_status status = answer((served_session *)served, request, &call);
    inference_free(&call);
    return status;
}
