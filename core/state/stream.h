/* The inside of a weft_stream, and what the files that work on one share. */
#ifndef CORE_STATE_STREAM_H
#define CORE_STATE_STREAM_H

#include "core/runtime/session.h"

/* Nothing writes to a value that has no `notes`, so copies of a stream share those. */
typedef struct state {
    weft_value *held;    /* NULL until it is set or fed */
    weft_value *notes;   /* if it is appended in place, int32 [rows, positions]; see cache.h */
    int64_t forgotten;   /* the positions of its buffer, and of `notes`, before its first */
    int64_t appended_to; /* its length once the step in progress is kept, or 0 */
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
    weft_value *sources; /* int64: the row of the fixed states that each row reads; or NULL */
    size_t reserved_rows;
    size_t reserved_length;
    uint32_t joined_rows; /* ever, for their notes */
    state *spares;        /* what the states become if a change succeeds */
    state states[];       /* one for each of the session's links */
};

void state_clear(state *kept);
void state_swap(state *a, state *b);

/* Puts the spare states that have been made in the place of the stream's, or drops them. */
weft_status stream_end_change(weft_stream *stream, weft_status status);

/* Or NO_AXIS. */
int32_t state_row_axis(const weft_stream *stream, size_t index);

/* Fails unless a tensor can be the state that feeds this input. */
weft_status state_check(const weft_session *session, size_t input, const weft_tensor *tensor);

/* The state with each of its rows, dense, in its own memory. Release it even if this fails. */
weft_status state_gather(const weft_stream *stream, size_t index, weft_value **dense);

/* Gives each row a copy of its own of the fixed states, as one that is new to them will have. */
weft_status stream_unshare(weft_stream *stream);

/* The device whose memory a model's input is read from, or NULL for the host. */
provider *input_device(const weft_session *session, size_t input);

/* A dense value of this shape, from the session's pool for that memory if it has one. */
weft_status session_value(const weft_session *session, provider *device, const weft_tensor *shape,
                          weft_value **made);

/* What a state is before its first step, given the inputs of that step; NULL for the default. */
weft_status state_start(const weft_session *session, const state_link *link,
                        weft_value *const *inputs, weft_value **start);

/* Runs the model on a stream's `step.inputs`, and changes no state. The results are the run's. */
weft_status step_execute(weft_run *run, const weft_stream *stream);

/* Makes the run's results the stream's `step.outputs`. */
void step_take_results(const weft_run *run, weft_stream *stream);

/*
 * Runs `first` and the waiting streams after it that fit as one batch, and gives them their
 * `step.outputs`. Where that cannot be done they go on waiting, alone, and it is no failure.
 */
weft_status batch_step(weft_run *run, weft_stream *const *first, size_t count);

#endif
