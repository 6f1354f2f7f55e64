/* What belongs to a served name rather than to its model, and so outlasts a reload. */
#ifndef TOOLS_DAEMON_RECORD_H
#define TOOLS_DAEMON_RECORD_H

#include "tools/daemon/counts.h"
#include "tools/daemon/sessions/stream_table.h"

typedef struct record {
    atomic_size_t references;
    atomic_size_t pending; /* requests that are waiting or running */
    request_counts requests;
    counter runs;         /* of a session, each for a batch of requests */
    counter run_requests; /* those in all of the batches */
    counter tokens;       /* that a decoder has generated */
    stream_table streams;
} record;

/* NULL if out of memory. */
record *record_create(void);
record *record_retain(record *self);
void record_release(record *self);

#endif
