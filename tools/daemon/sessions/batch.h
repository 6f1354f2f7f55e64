/* Running the steps of several requests together, so that each ends as it would alone. */
#ifndef TOOLS_DAEMON_SESSIONS_BATCH_H
#define TOOLS_DAEMON_SESSIONS_BATCH_H

#include "tools/daemon/http/exchange.h"

/* What one request wants of a session. */
typedef struct step {
    exchange *request;
    weft_stream *stream; /* NULL for a plain run, which is never batched */
    weft_value **inputs; /* both follow the signature */
    weft_value **outputs;

    weft_status status;
    char *message; /* after a failure; NULL if there was no memory for it */
} step;

/* A run, and room for a batch. One thread uses it at a time. */
typedef struct batch {
    const weft_signature *signature;
    weft_run *run;
    size_t count;
    step **steps;

    weft_stream **streams;
    weft_value **inputs;
    weft_value **outputs;
} batch;

/* Call batch_free() also after a failure. */
weft_status batch_init(batch *self, weft_session *session, size_t capacity);
void batch_free(batch *self);

/* Whether the library can make one run of the two. */
bool steps_agree(const weft_signature *signature, const step *one, const step *other);

/* Gives each step its outputs, or its status and message. */
void batch_run(batch *self);

#endif
