/* weft_run: a context with the checks that a caller's arguments need. */
#include <stdlib.h>

#include "core/base/error.h"
#include "core/runtime/arguments.h"
#include "core/runtime/session.h"

weft_status weft_run_create(weft_session *session, weft_run **run)
{
    *run = memory_new(1, sizeof **run);
    if (*run == NULL) {
        return OUT_OF_MEMORY;
    }
    (*run)->session = session;
    weft_status status = context_init(&(*run)->context, session->steps, session->threads);
    if (status != WEFT_OK) {
        weft_run_free(*run);
        *run = NULL;
    }
    return status;
}

void weft_run_free(weft_run *run)
{
    if (run != NULL) {
        context_free(&run->context);
        free(run);
    }
}

/* ---- Binding ---- */

weft_status check_port_index(const weft_session *session, const char *kind, size_t index,
                             size_t count)
{
    if (index >= count) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s: there is no %s %zu; the model has %zu",
                         session->source, kind, index, count);
    }
    return WEFT_OK;
}

weft_status weft_run_bind_input(weft_run *run, size_t index, weft_value *bound)
{
    TRY(check_port_index(run->session, "input", index, run->session->signature.input_count));
    value_hold(&run->context.inputs[index], bound);
    return WEFT_OK;
}

static weft_status bind_output(weft_run *run, size_t index, weft_value *bound, provider *device)
{
    TRY(check_port_index(run->session, "output", index, run->session->signature.output_count));
    const weft_port *port = run->session->signature.outputs[index];
    bool fixed_size = !port->is_sequence && port->type != WEFT_STRING;
    if (bound != NULL) {
        fixed_size &= bound->tensor.rank >= 0 && bound->tensor.type != WEFT_STRING;
    }
    if (!fixed_size && (bound != NULL || device != NULL)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "%s: output \"%s\": strings and sequences come as new values on the host",
                         run->session->source, port->name);
    }
    context_bind_output(&run->context, index, bound, device);
    return WEFT_OK;
}

weft_status weft_run_bind_output(weft_run *run, size_t index, weft_value *bound)
{
    return bind_output(run, index, bound, NULL);
}

weft_status weft_run_place_output(weft_run *run, size_t index, weft_memory *memory)
{
    return bind_output(run, index, NULL, device_of(memory));
}

void weft_run_reset(weft_run *run)
{
    context_unbind(&run->context);
    atomic_store_explicit(&run->context.stop.reason, WEFT_OK, memory_order_relaxed);
    stopper_set_deadline(&run->context.stop, -1);
}

/* ---- Executing ---- */

weft_status run_checked_inputs(weft_run *run)
{
    const weft_signature *signature = &run->session->signature;
    weft_context *context = &run->context;
    TRY(context_execute(context));
    for (size_t i = 0; i < signature->output_count; i++) {
        if (!context->outputs[i].is_kept) {
            TRY(check_output(signature->outputs[i], context->outputs[i].result));
        }
    }
    return WEFT_OK;
}

weft_status weft_run_execute(weft_run *run)
{
    const weft_session *session = run->session;
    weft_status status =
        check_inputs(&session->signature, session->check_shapes, run->context.inputs);
    if (status == WEFT_OK) {
        status = run_checked_inputs(run);
    }
    if (status != WEFT_OK) {
        context_drop_results(&run->context);
        return error_context(status, "%s", session->source);
    }
    return WEFT_OK;
}

weft_value *weft_run_output(const weft_run *run, size_t index)
{
    return index < run->session->signature.output_count ? run->context.outputs[index].result : NULL;
}

void weft_run_observe(weft_run *run, weft_event_fn *callback, void *user)
{
    run->context.observer = callback;
    run->context.observer_user = user;
}

void weft_run_cancel(weft_run *run)
{
    atomic_store(&run->context.stop.reason, WEFT_ERROR_CANCELLED);
}

void weft_run_set_deadline(weft_run *run, double seconds)
{
    stopper_set_deadline(&run->context.stop, seconds);
}

void weft_run_poll(weft_run *run, weft_poll_fn *callback, void *user)
{
    run->context.stop.poll = callback;
    run->context.stop.poll_user = user;
}
