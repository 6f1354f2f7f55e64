/* What sessions and their runs share. */
#ifndef CORE_RUNTIME_SESSION_H
#define CORE_RUNTIME_SESSION_H

#include "core/base/lock.h"
#include "core/runtime/execute.h"

struct weft_session {
    region memory;
    const char *source;
    weft_signature signature;
    provider_list providers;
    plan *steps;
    size_t threads;
    bool check_shapes;

    lock_id lock;
    weft_run *idle; /* what weft_session_run() works with */
};

struct weft_run {
    weft_session *session;
    weft_run *next_idle;
    weft_context context;
};

#endif
