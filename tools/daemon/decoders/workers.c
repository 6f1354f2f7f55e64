#include "tools/daemon/decoders/workers.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/status.h"

static void unlist(workers *self, task *listed)
{
    TAILQ_REMOVE(&self->waiting, listed, link);
    listed->is_waiting = false;
}

/* ---- On a worker ---- */

/* A busy worker leaves new tasks to an idle one, which has been woken for them. */
static const weft_request *take_task(void *user, int is_idle)
{
    workers *self = user;
    pthread_mutex_lock(&self->lock);
    while (is_idle && TAILQ_EMPTY(&self->waiting) && !self->is_stopping) {
        self->idle_count++;
        pthread_cond_wait(&self->has_work, &self->lock);
        self->idle_count--;
    }
    task *taken = is_idle || self->idle_count == 0 ? TAILQ_FIRST(&self->waiting) : NULL;
    if (taken != NULL) {
        unlist(self, taken);
    }
    pthread_mutex_unlock(&self->lock);
    return taken != NULL ? &taken->asked : NULL;
}

static void end_task(void *user, const weft_request *asked, weft_status status, weft_result *result)
{
    (void)user;
    task *ended = (task *)asked;
    ended->done(ended, status, result);
}

static void *work(void *user)
{
    workers *self = user;
    (void)weft_decoder_serve(self->decoder, take_task, end_task, self);
    return NULL;
}

/* ---- On other threads ---- */

weft_status workers_start(workers *self, weft_decoder *decoder, size_t count)
{
    *self = (workers){
        .decoder = decoder,
        .threads = calloc(count, sizeof *self->threads),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
    };
    TAILQ_INIT(&self->waiting);
    if (self->threads == NULL) {
        return out_of_memory();
    }
    for (; self->count < count; self->count++) {
        int error = pthread_create(&self->threads[self->count], NULL, work, self);
        if (error != 0) {
            return weft_fail(WEFT_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
        }
    }
    return WEFT_OK;
}

void workers_stop(workers *self)
{
    if (self->threads == NULL) {
        return;
    }
    pthread_mutex_lock(&self->lock);
    self->is_stopping = true;
    pthread_cond_broadcast(&self->has_work);
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < self->count; i++) {
        pthread_join(self->threads[i], NULL);
    }
    free(self->threads);
}

void workers_add(workers *self, task *tasks, size_t count)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < count; i++) {
        tasks[i].is_waiting = true;
        TAILQ_INSERT_TAIL(&self->waiting, &tasks[i], link);
        pthread_cond_signal(&self->has_work);
    }
    pthread_mutex_unlock(&self->lock);
}

size_t workers_withdraw(workers *self, task *tasks, size_t count)
{
    size_t withdrawn = 0;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].is_waiting) {
            unlist(self, &tasks[i]);
            withdrawn++;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return withdrawn;
}
