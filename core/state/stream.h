/* The inside of a weft_stream, and what the files that work on one share. */
#ifndef CORE_STATE_STREAM_H
#define CORE_STATE_STREAM_H

#include "core/runtime/session.h"

/* Nothing writes to a value once a state holds it, so copies of a stream share them. */
typedef struct state {
    weft_value *held; /* NULL until it is set or fed */
} state;

/* A stream's part in one call of weft_run_feed(). Both arrays follow the signature. */
typedef struct turn {
    bool waiting;        /* it is in the call, and has not run yet */
    bool alone;          /* its batch has failed */
    weft_stream *mate;   /* the next in its batch */
    weft_value **inputs; /* references, the states' included */
    weft_value **outputs;
} turn;

struct weft_stream {
    weft_session *session;
    turn step;
    state states[]; /* one for each of the session's links */
};

/* The device whose memory a model's input is read from, or NULL for the host. */
provider *input_device(const weft_session *session, size_t input);

/* A dense value of this shape, from the session's pool for that memory if it has one. */
weft_status session_value(const weft_session *session, provider *device, const weft_tensor *shape,
                          weft_value **made);

/* What a state is before its first step, given the inputs of that step; NULL for the default. */
weft_status state_start(const weft_session *session, const state_link *link,
                        weft_value *const *inputs, weft_value **start);

/* Runs the model on a stream's `step.inputs`. The results are the run's. */
weft_status step_execute(weft_run *run, const weft_stream *stream);

/*
 * Runs `first` and the waiting streams after it that fit as one batch, and gives them their
 * `step.outputs`. Where that cannot be done they go on waiting, alone, and it is no failure.
 */
weft_status batch_step(weft_run *run, weft_stream *const *first, size_t count);

#endif
