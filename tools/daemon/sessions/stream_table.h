/* The streams that are open under one served name. Requests for a stream take turns. */
#ifndef TOOLS_DAEMON_SESSIONS_STREAM_TABLE_H
#define TOOLS_DAEMON_SESSIONS_STREAM_TABLE_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "tools/daemon/counts.h"
#include "tools/daemon/model.h"

/* A stream stays with the model that it started on, also when a reload has replaced that. */
typedef struct held_stream {
    weft_stream *stream; /* NULL if there is none */
    model *owner;
} held_stream;

void held_stream_drop(held_stream *held);

/* An id that has a stream, or a request. */
typedef struct stream_slot {
    const char *id;
    held_stream held; /* for the request whose turn it is to change */
    double idle_since;
    TAILQ_HEAD(, stream_turn) turns;
    TAILQ_ENTRY(stream_slot) idle_link;
} stream_slot;

typedef struct stream_turn {
    stream_slot *slot;
    TAILQ_ENTRY(stream_turn) link;
} stream_turn;

typedef struct stream_table {
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    void *slots;                    /* a tsearch() tree */
    TAILQ_HEAD(, stream_slot) idle; /* those with no request, the oldest first */
    atomic_size_t count;
    counter expired;
} stream_table;

void stream_table_init(stream_table *self);
void stream_table_free(stream_table *self);

/*
 * Waits until earlier requests with this id are over. Unless `is_start`, the slot has a stream.
 * Call stream_table_leave() if this succeeds.
 */
weft_status stream_table_enter(stream_table *self, exchange *request, const char *id, bool is_start,
                               stream_turn *turn);
void stream_table_leave(stream_table *self, stream_turn *turn);

void stream_table_expire(stream_table *self, double idle_seconds);

#endif
