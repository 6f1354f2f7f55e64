/* A step of one stream or many. No stream changes until all of them have run. */
#include "core/state/cache.h"

#include "core/base/error.h"
#include "core/runtime/arguments.h"

/* ---- Before ---- */

/* Whether a fixed state has yet to be taken from its output. */
static bool awaits_fixed_state(const weft_stream *stream)
{
    const state_layout *layout = &stream->session->states;
    bool awaits = false;
    for (size_t i = 0; i < layout->count; i++) {
        awaits |= layout->links[i].kind == STATE_FIXED && stream->states[i].held == NULL;
    }
    return awaits;
}

static weft_status gather_inputs(weft_stream *stream, weft_value *const *fed)
{
    const weft_session *session = stream->session;
    const state_layout *layout = &session->states;
    weft_value **inputs = stream->step.inputs;
    if (stream->sources != NULL && awaits_fixed_state(stream)) {
        TRY(stream_unshare(stream));
    }
    for (size_t i = 0; i < session->signature.input_count; i++) {
        if (fed[i] != NULL && layout->inputs[i].state != NULL) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" is a state, which the stream feeds",
                             session->signature.inputs[i]->name);
        }
        inputs[i] = weft_value_retain(fed[i]);
    }
    for (size_t i = 0; i < layout->count; i++) {
        weft_value **input = &inputs[layout->links[i].ports.input];
        *input = weft_value_retain(stream->states[i].held);
        if (*input == NULL) {
            TRY(state_start(session, &layout->links[i], fed, input));
        }
    }
    return check_inputs(&session->signature, session->check_shapes, inputs);
}

static weft_status check_stream(const weft_run *run, const weft_stream *stream)
{
    if (stream == NULL || stream->session != run->session) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it is not a stream of this session");
    }
    if (stream->step.waiting) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it is in the list twice");
    }
    return WEFT_OK;
}

/* Drops what is bound, and has each state computed where the next step will read it. */
static void prepare_run(weft_run *run)
{
    const weft_session *session = run->session;
    for (size_t i = 0; i < session->signature.output_count; i++) {
        const state_link *link = session->states.outputs[i].state;
        provider *device = link != NULL ? input_device(session, link->ports.input)
                                        : run->context.outputs[i].device;
        context_bind_output(&run->context, i, NULL, device);
    }
}

/* ---- Running ---- */

weft_status step_execute(weft_run *run, const weft_stream *stream)
{
    const weft_signature *signature = &run->session->signature;
    for (size_t i = 0; i < signature->input_count; i++) {
        value_hold(&run->context.inputs[i], stream->step.inputs[i]);
    }
    if (run->context.steps->top.input_count > signature->input_count) {
        value_hold(&run->context.inputs[signature->input_count], stream->sources);
    }
    return run_checked_inputs(run);
}

void step_take_results(const weft_run *run, weft_stream *stream)
{
    for (size_t i = 0; i < run->session->signature.output_count; i++) {
        value_hold(&stream->step.outputs[i], run->context.outputs[i].result);
    }
}

/* A first step that fails has often been given a state with too few rows. */
static weft_status explain_start(const weft_stream *stream, weft_status status)
{
    const state_layout *layout = &stream->session->states;
    for (size_t i = 0; status == WEFT_ERROR_ARGUMENT && i < layout->count; i++) {
        size_t input = layout->links[i].ports.input;
        const weft_value *start = stream->step.inputs[input];
        if (layout->links[i].kind == STATE_REPLACED && stream->states[i].held == NULL &&
            start != NULL) {
            return weft_fail(status,
                             "%s (state \"%s\" started as %s; shape= or row_axes changes that)",
                             weft_last_error(), stream->session->signature.inputs[input]->name,
                             shape_of(&start->tensor).text);
        }
    }
    return status;
}

/* Alone, a stream appends in place, and takes no output that it would drop. */
static weft_status single_step(weft_run *run, weft_stream *stream)
{
    const state_layout *layout = &run->session->states;
    for (size_t i = 0; i < layout->count; i++) {
        const state_link *link = &layout->links[i];
        if (link->kind == STATE_FIXED && link->ports.output >= 0) {
            run->context.outputs[link->ports.output].is_kept = stream->states[i].held != NULL;
        }
    }
    run->context.stream = stream;
    weft_status status = step_execute(run, stream);
    run->context.stream = NULL;
    for (size_t i = 0; i < run->session->signature.output_count; i++) {
        run->context.outputs[i].is_kept = false;
    }
    TRY(explain_start(stream, status));
    step_take_results(run, stream);
    stream->step.waiting = false;
    return WEFT_OK;
}

/* A state that the next step would refuse must not replace one that it takes. */
static weft_status check_new_states(const weft_stream *stream)
{
    const weft_session *session = stream->session;
    for (size_t i = 0; i < session->states.count; i++) {
        const weft_state *ports = &session->states.links[i].ports;
        const weft_value *next = ports->output >= 0 ? stream->step.outputs[ports->output] : NULL;
        weft_status status =
            next != NULL ? state_check(session, ports->input, &next->tensor) : WEFT_OK;
        if (status != WEFT_OK) {
            return error_context(status, "output \"%s\" cannot feed the next step",
                                 session->signature.outputs[ports->output]->name);
        }
    }
    return WEFT_OK;
}

/* On failure `*at` is the stream that is to blame. */
static weft_status run_streams(weft_run *run, weft_stream *const *streams, size_t count, size_t *at)
{
    for (*at = 0; *at < count; ++*at) {
        weft_stream *stream = streams[*at];
        if (stream->step.waiting && !stream->step.alone && *at + 1 < count) {
            TRY(batch_step(run, &streams[*at], count - *at));
        }
        if (stream->step.waiting) {
            TRY(single_step(run, stream));
        }
        TRY(check_new_states(stream));
    }
    return WEFT_OK;
}

/* ---- After ---- */

static void keep_step(weft_stream *stream, weft_value **outputs)
{
    const weft_session *session = stream->session;
    for (size_t i = 0; i < session->signature.output_count; i++) {
        const state_link *link = session->states.outputs[i].state;
        weft_value *result = stream->step.outputs[i];
        if (link == NULL) {
            outputs[i] = weft_value_retain(result);
            continue;
        }
        size_t index = (size_t)(link - session->states.links);
        if (result != NULL) {
            state_clear(&stream->states[index]);
            stream->states[index].held = weft_value_retain(result);
        } else if (link->kind == STATE_APPENDED) {
            cache_keep_appended(stream, index);
        }
    }
}

static void end_step(weft_stream *stream)
{
    const weft_signature *signature = &stream->session->signature;
    for (size_t i = 0; i < signature->input_count; i++) {
        value_hold(&stream->step.inputs[i], NULL);
    }
    for (size_t i = 0; i < signature->output_count; i++) {
        value_hold(&stream->step.outputs[i], NULL);
    }
    for (size_t i = 0; i < stream->session->states.count; i++) {
        stream->states[i].appended_to = 0;
    }
    stream->step.waiting = false;
    stream->step.alone = false;
}

static void clear_run(weft_run *run)
{
    const weft_session *session = run->session;
    context_drop_results(&run->context);
    for (size_t i = 0; i < session->steps->top.input_count; i++) {
        value_hold(&run->context.inputs[i], NULL);
    }
    for (size_t i = 0; i < session->signature.output_count; i++) {
        if (session->states.outputs[i].state != NULL) {
            context_bind_output(&run->context, i, NULL, NULL);
        }
    }
}

/* ---- The calls ---- */

/* The first `*begun` streams need end_step(). */
static weft_status feed_streams(weft_run *run, weft_stream *const *streams, size_t count,
                                weft_value *const *inputs, size_t *begun, size_t *at)
{
    for (*at = 0; *at < count; ++*at) {
        TRY(check_stream(run, streams[*at]));
        streams[*at]->step.waiting = true;
        ++*begun;
        TRY(gather_inputs(streams[*at], &inputs[*at * run->session->signature.input_count]));
    }
    return run_streams(run, streams, count, at);
}

weft_status weft_run_feed(weft_run *run, weft_stream *const *streams, size_t count,
                          weft_value *const *inputs, weft_value **outputs)
{
    size_t width = run->session->signature.output_count;
    for (size_t i = 0; i < count * width; i++) {
        outputs[i] = NULL;
    }
    prepare_run(run);
    size_t begun = 0;
    size_t at = 0;
    weft_status status = feed_streams(run, streams, count, inputs, &begun, &at);
    clear_run(run);
    for (size_t i = 0; i < begun; i++) {
        if (status == WEFT_OK) {
            keep_step(streams[i], &outputs[i * width]);
        }
        end_step(streams[i]);
    }
    if (count > 1) {
        status = error_context(status, "stream %zu", at);
    }
    return error_context(status, "%s", run->session->source);
}

weft_status weft_stream_feed(weft_stream *stream, weft_value *const *inputs, size_t input_count,
                             weft_value **outputs, size_t output_count)
{
    weft_run *run = NULL;
    TRY(session_begin_call(stream->session, input_count, outputs, output_count, &run));
    weft_status status = weft_run_feed(run, &stream, 1, inputs, outputs);
    session_return_run(run);
    return status;
}
