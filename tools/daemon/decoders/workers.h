/* The threads that run a decoder, and the queue that feeds them. */
#ifndef TOOLS_DAEMON_DECODERS_WORKERS_H
#define TOOLS_DAEMON_DECODERS_WORKERS_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include <weft/decoder.h>

/* One text or recording. It must last until `done` is called, or it is withdrawn. */
typedef struct task {
    weft_request asked; /* first, so that the library's pointer leads back here */

    /* Is called on a worker, as a weft_done_fn is. */
    void (*done)(struct task *self, weft_status status, weft_result *result);
    struct decode_job *job;
    weft_result *result;
    bool has_begun;

    bool is_waiting; /* these two need the workers' lock */
    TAILQ_ENTRY(task) link;
} task;

typedef struct workers {
    weft_decoder *decoder;
    size_t count;
    pthread_t *threads;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    TAILQ_HEAD(, task) waiting;
    size_t idle_count;
    bool is_stopping;
} workers;

/* Call workers_stop() also after a failure. It accepts a zeroed struct too. */
weft_status workers_start(workers *self, weft_decoder *decoder, size_t count);
void workers_stop(workers *self);

void workers_add(workers *self, task *tasks, size_t count);

/* Takes back those that no worker has taken yet, and returns their number. */
size_t workers_withdraw(workers *self, task *tasks, size_t count);

#endif
