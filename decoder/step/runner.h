/* Running a session so that a request's poll can stop it, from many threads. */
#ifndef DECODER_STEP_RUNNER_H
#define DECODER_STEP_RUNNER_H

#include <stdatomic.h>

#include "decoder/step/member.h"

typedef struct model_runner {
    weft_session *session;
    _Atomic(weft_run *) idle[64]; /* keep their working memory between steps and requests */
} model_runner;

/* As weft_session_run(), but it polls first and then as weft_run_poll() does. */
weft_status runner_run(model_runner *runner, search_poll poll, weft_value *const *inputs,
                       weft_value **outputs);

/* The same as weft_stream_feed(), or as runner_run() if `stream` is NULL. */
weft_status runner_feed(model_runner *runner, search_poll poll, weft_stream *stream,
                        weft_value *const *inputs, weft_value **outputs);

/* Frees the session too. Also takes a zeroed runner. */
void runner_clear(model_runner *runner);

#endif
