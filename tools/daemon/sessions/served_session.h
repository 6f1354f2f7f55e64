/* A [session], as the daemon holds it. */
#ifndef TOOLS_DAEMON_SESSIONS_SERVED_SESSION_H
#define TOOLS_DAEMON_SESSIONS_SERVED_SESSION_H

#include "tools/daemon/sessions/batcher.h"

typedef struct served_session {
    model base;
    weft_session *session;
    const weft_signature *signature;
    batcher queue;
} served_session;

/* The state that an input or output belongs to, or NULL. */
const weft_state *state_of_input(const served_session *self, size_t input);
const weft_state *state_of_output(const served_session *self, size_t output);

weft_status session_infer(model *served, exchange *request);

#endif
