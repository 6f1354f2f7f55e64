/* What sessions and their runs share. */
#ifndef CORE_RUNTIME_SESSION_H
#define CORE_RUNTIME_SESSION_H

#include "core/base/lock.h"
#include "core/runtime/execute.h"
#include "core/state/layout.h"

struct weft_session {
    region memory;
    const char *source;
    weft_signature signature;
    provider_list providers;
    plan *steps;
    size_t threads;
    bool check_shapes;
    state_layout states;

    /* What its streams have found out about batches. */
    atomic_size_t batches_passed[ROW_AXIS_GUESSES][2]; /* of like streams, and of unlike */
    atomic_int failed_guesses;                         /* of the row axes; see core/state/batch.c */

    lock_id lock;
    weft_run *idle; /* what weft_session_run() works with */
};

struct weft_run {
    weft_session *session;
    weft_run *next_idle;
    weft_context context;
};

/* `kind` is "input" or "output", of which the model has `count`. */
weft_status check_port_index(const weft_session *session, const char *kind, size_t index,
                             size_t count);

/* One of the runs that the session keeps for calls that bring none. */
weft_status session_borrow_run(weft_session *session, weft_run **run);
void session_return_run(weft_run *run);

/* Checks the lengths of a caller's arrays, clears the outputs, and borrows a run. */
weft_status session_begin_call(weft_session *session, size_t input_count, weft_value **outputs,
                               size_t output_count, weft_run **run);

/* Executes on inputs that have been checked. An error does not name the model. */
weft_status run_checked_inputs(weft_run *run);

#endif
