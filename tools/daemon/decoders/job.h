/*
 * The inputs of one request, on their way through a decoder's workers. A job belongs to its
 * exchange, and ends with it: after the answer, so that a refusal waits for no worker.
 */
#ifndef TOOLS_DAEMON_DECODERS_JOB_H
#define TOOLS_DAEMON_DECODERS_JOB_H

#include "tools/daemon/decoders/parameters.h"
#include "tools/daemon/decoders/served_decoder.h"

typedef struct decode_job {
    exchange *request;
    void (*clear)(struct decode_job *self);
    parameters search;
    size_t n_best; /* of each input */
    served_decoder *decoder;
    size_t count;
    task *tasks; /* their texts and ids are the job's to free */
    atomic_bool is_cancelled;

    pthread_mutex_t lock; /* for the rest, and for each task's `has_begun` */
    pthread_cond_t changed;
    size_t unfinished;
    size_t silent; /* tasks that have neither given a token nor ended */
    weft_status status;
    char *message; /* of the first failure */
    STAILQ_HEAD(, piece) pieces;
} decode_job;

/*
 * Gives a route's own struct of `size` zeroed bytes, which begins with a job and is also
 * `request->work`, or NULL. `clear` releases the rest of it, once no worker reads the inputs.
 */
void *job_create(exchange *request, size_t size, void (*clear)(decode_job *self));

/* Once `search` is complete, checks the limits and makes tasks, for the caller to give inputs. */
weft_status job_prepare(decode_job *self, size_t count);

/* Copies the text, which need not end with a NUL. */
weft_status job_set_text(decode_job *self, size_t input, weft_string text);

/* Returns when each task has its result. If one fails, all do. */
weft_status job_run(decode_job *self);

/* Returns when each task is under way, so that what is wrong with any of them is known. */
weft_status job_stream(decode_job *self);

/* Waits for more of an input's best hypothesis. `*text` is NULL once each task has its result. */
weft_status job_next_text(decode_job *self, size_t *input, json_t **text);

/* An empty one where the input was blank, or the search found fewer. */
const weft_hypothesis *job_hypothesis(const decode_job *self, size_t input, size_t rank);

/* Over all of a result's hypotheses. */
size_t generated_count(const weft_result *result);

#endif
