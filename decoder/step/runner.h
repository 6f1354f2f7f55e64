/* Running a session so that a request's poll can stop it, from many threads. */
#ifndef DECODER_STEP_RUNNER_H
#define DECODER_STEP_RUNNER_H

#include <stdatomic.h>

#include "decoder/step/member.h"

typedef struct model_runner {
    weft_session *session;
    bool *stays; /* for each output, whether it stays where it is computed; NULL if none does */
    _Atomic(weft_run *) idle[64]; /* keep their working memory between requests */
} model_runner;

/* As weft_session_run(), but it polls first and then as weft_run_poll() does. */
weft_status runner_run(model_runner *runner, search_poll poll, weft_value *const *inputs,
                       weft_value **outputs);

/*
 * The same through a stream, if there is one, and on a run that the caller holds from step to
 * step. `*held` is NULL at first, and goes to runner_give_back() in the end.
 */
weft_status runner_step(model_runner *runner, weft_run **held, weft_stream *stream,
                        search_poll poll, weft_value *const *inputs, weft_value **outputs);
void runner_give_back(model_runner *runner, weft_run *held);

/* Frees the session and `stays` too. Also takes a zeroed runner. */
void runner_clear(model_runner *runner);

#endif
