/* A stream between its steps. */
#include "core/state/stream.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/runtime/arguments.h"

provider *input_device(const weft_session *session, size_t input)
{
    return device_of(weft_session_input_memory(session, input));
}

weft_status session_value(const weft_session *session, provider *device, const weft_tensor *shape,
                          weft_value **made)
{
    weft_tensor dense;
    TRY(tensor_init(&dense, shape->type, (size_t)shape->rank, shape->dims));
    return plan_new_value(session->steps, device, &dense, made);
}

void state_clear(state *kept)
{
    weft_value_release(kept->held);
    weft_value_release(kept->notes);
    *kept = (state){0};
}

void state_swap(state *a, state *b)
{
    state old = *a;
    *a = *b;
    *b = old;
}

weft_status state_check(const weft_session *session, size_t input, const weft_tensor *tensor)
{
    const weft_port *port = session->signature.inputs[input];
    const port_layout *place = &session->states.inputs[input];
    TRY(check_input(port, session->check_shapes, tensor));
    if (place->row_axis >= tensor->rank || place->state->append_axis >= tensor->rank) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the shape %s has too few axes for state \"%s\"",
                         shape_of(tensor).text, port->name);
    }
    return WEFT_OK;
}

const weft_state *weft_session_state(const weft_session *session, size_t index)
{
    return index < session->states.count ? &session->states.links[index].ports : NULL;
}

/* ---- Opening ---- */

weft_status weft_stream_open(weft_session *session, weft_stream **stream)
{
    *stream = NULL;
    const weft_signature *signature = &session->signature;
    weft_stream *made = memory_new(1, sizeof *made + 2 * session->states.count * sizeof(state) +
                                          (signature->input_count + signature->output_count) *
                                              sizeof(weft_value *));
    if (made == NULL) {
        return OUT_OF_MEMORY;
    }
    made->session = session;
    made->spares = &made->states[session->states.count];
    made->step.inputs = (weft_value **)&made->spares[session->states.count];
    made->step.outputs = made->step.inputs + signature->input_count;
    *stream = made;
    return WEFT_OK;
}

void weft_stream_reset(weft_stream *stream)
{
    for (size_t i = 0; i < stream->session->states.count; i++) {
        state_clear(&stream->states[i]);
    }
    value_hold(&stream->sources, NULL);
}

void weft_stream_reserve(weft_stream *stream, size_t rows, size_t length)
{
    stream->reserved_rows = rows < INT32_MAX ? rows : INT32_MAX;
    stream->reserved_length = length < INT32_MAX ? length : INT32_MAX;
}

void weft_stream_free(weft_stream *stream)
{
    if (stream != NULL) {
        weft_stream_reset(stream);
        free(stream);
    }
}

weft_status weft_stream_copy(const weft_stream *stream, weft_stream **copy)
{
    TRY(weft_stream_open(stream->session, copy));
    weft_stream_reserve(*copy, stream->reserved_rows, stream->reserved_length);
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < stream->session->states.count; i++) {
        status = state_gather(stream, i, &(*copy)->states[i].held);
    }
    if (status != WEFT_OK) {
        weft_stream_free(*copy);
        *copy = NULL;
    }
    return status;
}

/* ---- Single states ---- */

static weft_status find_state(const weft_session *session, size_t input, size_t *index)
{
    TRY(check_port_index(session, "input", input, session->signature.input_count));
    const state_link *link = session->states.inputs[input].state;
    if (link == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s: input \"%s\" is not named in the \"state\" key",
                         session->source, session->signature.inputs[input]->name);
    }
    *index = (size_t)(link - session->states.links);
    return WEFT_OK;
}

weft_status weft_stream_set(weft_stream *stream, size_t input, const weft_value *given)
{
    const weft_session *session = stream->session;
    size_t index = 0;
    TRY(find_state(session, input, &index));
    if (given == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_stream_set: `given` is NULL");
    }
    TRY(error_context(state_check(session, input, &given->tensor), "%s", session->source));
    if (session->states.links[index].kind == STATE_FIXED) {
        TRY(stream_unshare(stream));
    }
    state fresh = {0};
    TRY(session_value(session, input_device(session, input), &given->tensor, &fresh.held));
    weft_status status = weft_value_update(fresh.held, given);
    if (status == WEFT_OK) {
        state_swap(&stream->states[index], &fresh);
    }
    state_clear(&fresh);
    return status;
}

weft_status weft_stream_get(const weft_stream *stream, size_t input, weft_value **copy)
{
    *copy = NULL;
    size_t index = 0;
    TRY(find_state(stream->session, input, &index));
    weft_value *dense = NULL;
    weft_status status = state_gather(stream, index, &dense);
    if (status == WEFT_OK && dense != NULL) {
        status = weft_value_clone(dense, NULL, copy);
    }
    weft_value_release(dense);
    return status;
}
