#include "decoder/step/runner.h"

#include <stdlib.h>

#include "decoder/status.h"

#define IDLE_COUNT(runner) (sizeof(runner)->idle / sizeof(runner)->idle[0])

static weft_status take_run(model_runner *runner, weft_run **run)
{
    for (size_t i = 0; i < IDLE_COUNT(runner); i++) {
        *run = atomic_exchange(&runner->idle[i], NULL);
        if (*run != NULL) {
            return WEFT_OK;
        }
    }
    return weft_run_create(runner->session, run);
}

void runner_give_back(model_runner *runner, weft_run *held)
{
    for (size_t i = 0; held != NULL && i < IDLE_COUNT(runner); i++) {
        held = atomic_exchange(&runner->idle[i], held);
    }
    weft_run_free(held);
}

static weft_status place_outputs(const model_runner *runner, weft_run *run)
{
    const size_t count = weft_session_signature(runner->session)->output_count;
    for (size_t i = 0; runner->stays != NULL && i < count; i++) {
        weft_memory *memory = weft_session_output_memory(runner->session, i);
        TRY(memory != NULL && runner->stays[i] ? weft_run_place_output(run, i, memory) : WEFT_OK);
    }
    return WEFT_OK;
}

static weft_status execute(weft_run *run, const weft_signature *signature,
                           weft_value *const *inputs, weft_value **outputs)
{
    for (size_t i = 0; i < signature->input_count; i++) {
        TRY(weft_run_bind_input(run, i, inputs[i]));
    }
    TRY(weft_run_execute(run));
    for (size_t i = 0; i < signature->output_count; i++) {
        outputs[i] = weft_value_retain(weft_run_output(run, i));
    }
    return WEFT_OK;
}

weft_status runner_step(model_runner *runner, weft_run **held, weft_stream *stream,
                        search_poll poll, weft_value *const *inputs, weft_value **outputs)
{
    if (poll.callback != NULL && poll.callback(poll.user) != 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
    }
    if (*held == NULL) {
        TRY(take_run(runner, held));
    }
    TRY(place_outputs(runner, *held));
    weft_run_poll(*held, poll.callback, poll.user);
    weft_status status =
        stream != NULL ? weft_run_feed(*held, &stream, 1, inputs, outputs)
                       : execute(*held, weft_session_signature(runner->session), inputs, outputs);
    weft_run_reset(*held);
    return status;
}

weft_status runner_run(model_runner *runner, search_poll poll, weft_value *const *inputs,
                       weft_value **outputs)
{
    weft_run *run = NULL;
    weft_status status = runner_step(runner, &run, NULL, poll, inputs, outputs);
    runner_give_back(runner, run);
    return status;
}

void runner_clear(model_runner *runner)
{
    for (size_t i = 0; i < IDLE_COUNT(runner); i++) {
        weft_run_free(runner->idle[i]);
    }
    weft_session_free(runner->session);
    free(runner->stays);
}
