#include "decoder/step/runner.h"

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

static void keep_run(model_runner *runner, weft_run *run)
{
    weft_run_reset(run);
    for (size_t i = 0; run != NULL && i < IDLE_COUNT(runner); i++) {
        run = atomic_exchange(&runner->idle[i], run);
    }
    weft_run_free(run);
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

weft_status runner_feed(model_runner *runner, search_poll poll, weft_stream *stream,
                        weft_value *const *inputs, weft_value **outputs)
{
    if (poll.callback != NULL && poll.callback(poll.user) != 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
    }
    weft_run *run = NULL;
    TRY(take_run(runner, &run));
    weft_run_poll(run, poll.callback, poll.user);
    weft_status status =
        stream != NULL ? weft_run_feed(run, &stream, 1, inputs, outputs)
                       : execute(run, weft_session_signature(runner->session), inputs, outputs);
    keep_run(runner, run);
    return status;
}

weft_status runner_run(model_runner *runner, search_poll poll, weft_value *const *inputs,
                       weft_value **outputs)
{
    return runner_feed(runner, poll, NULL, inputs, outputs);
}

void runner_clear(model_runner *runner)
{
    for (size_t i = 0; i < IDLE_COUNT(runner); i++) {
        weft_run_free(runner->idle[i]);
    }
    weft_session_free(runner->session);
}
