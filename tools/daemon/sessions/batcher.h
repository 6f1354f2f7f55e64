/*
 * The queue of a session. It has no thread: the request at its head runs itself, and with it those
 * behind that agree. Nothing waits for company, so batches form only when the session is busy.
 */
#ifndef TOOLS_DAEMON_SESSIONS_BATCHER_H
#define TOOLS_DAEMON_SESSIONS_BATCHER_H

#include "tools/daemon/sessions/batch.h"

typedef struct batcher {
    size_t batch_size;
    size_t run_count;
    batch *batches; /* one for each run that may go on at once. An idle one has no steps */
    pthread_mutex_t lock;
    TAILQ_HEAD(, waiter) waiting;
    size_t waiting_count;
    bool had_company; /* the last batch was of several steps */
} batcher;

/* Call batcher_free() also after a failure. It accepts a zeroed batcher too. */
weft_status batcher_init(batcher *self, weft_session *session, size_t batch_size, size_t run_count);
void batcher_free(batcher *self);

/* Returns when the step has run, or its request is no longer wanted. */
weft_status batcher_run(batcher *self, const step *wanted);

#endif
