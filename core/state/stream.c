/* A stream between its steps. */
#include "core/state/stream.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/runtime/arguments.h"

provider *input_device(const weft_session *session, size_t input)
{
    size_t space = session->steps->top.inputs[input].space;
    return space > 0 ? session->steps->devices[space - 1] : NULL;
}

weft_status session_value(const weft_session *session, provider *device, const weft_tensor *shape,
                          weft_value **made)
{
    weft_tensor dense;
    TRY(tensor_init(&dense, shape->type, (size_t)shape->rank, shape->dims));
    return plan_new_value(session->steps, device, &dense, made);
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
    weft_stream *made = memory_new(1, sizeof *made + session->states.count * sizeof(state) +
                                          (signature->input_count + signature->output_count) *
                                              sizeof(weft_value *));
    if (made == NULL) {
        return OUT_OF_MEMORY;
    }
    made->session = session;
    made->step.inputs = (weft_value **)&made->states[session->states.count];
    made->step.outputs = made->step.inputs + signature->input_count;
    *stream = made;
    return WEFT_OK;
}

void weft_stream_reset(weft_stream *stream)
{
    for (size_t i = 0; i < stream->session->states.count; i++) {
        weft_value_release(stream->states[i].held);
        stream->states[i].held = NULL;
    }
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
    for (size_t i = 0; i < stream->session->states.count; i++) {
        (*copy)->states[i].held = weft_value_retain(stream->states[i].held);
    }
    return WEFT_OK;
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
    weft_status status =
        check_input(session->signature.inputs[input], session->check_shapes, &given->tensor);
    TRY(error_context(status, "%s", session->source));

    weft_value *copy = NULL;
    TRY(session_value(session, input_device(session, input), &given->tensor, &copy));
    status = weft_value_update(copy, given);
    if (status == WEFT_OK) {
        value_hold(&stream->states[index].held, copy);
    }
    weft_value_release(copy);
    return status;
}

weft_status weft_stream_get(const weft_stream *stream, size_t input, weft_value **copy)
{
    *copy = NULL;
    size_t index = 0;
    TRY(find_state(stream->session, input, &index));
    const weft_value *held = stream->states[index].held;
    return held != NULL ? weft_value_clone(held, NULL, copy) : WEFT_OK;
}
