#include "tools/daemon/sessions/batcher.h"

#include <sched.h>
#include <stdlib.h>

typedef enum waiter_state {
    WAITING,
    RUNNING,
    DONE
} waiter_state;

typedef struct waiter {
    step work; /* first, so that a batch's steps lead back here */
    waiter_state state;
    pthread_cond_t woken;
    TAILQ_ENTRY(waiter) link;
} waiter;

weft_status batcher_init(batcher *self, weft_session *session, size_t batch_size, size_t run_count)
{
    *self = (batcher){
        .batch_size = batch_size,
        .batches = calloc(run_count, sizeof *self->batches),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TAILQ_INIT(&self->waiting);
    if (self->batches == NULL) {
        return out_of_memory();
    }
    while (self->run_count < run_count) {
        TRY(batch_init(&self->batches[self->run_count++], session, batch_size));
    }
    return WEFT_OK;
}

void batcher_free(batcher *self)
{
    for (size_t i = 0; i < self->run_count; i++) {
        batch_free(&self->batches[i]);
    }
    free(self->batches);
}

/* ---- These need the lock ---- */

/* The first is preferred, so that only as many runs as are needed get working memory. */
static batch *idle_batch(const batcher *self)
{
    for (size_t i = 0; i < self->run_count; i++) {
        if (self->batches[i].count == 0) {
            return &self->batches[i];
        }
    }
    return NULL;
}

static void wake_head(const batcher *self)
{
    if (!TAILQ_EMPTY(&self->waiting) && idle_batch(self) != NULL) {
        pthread_cond_signal(&TAILQ_FIRST(&self->waiting)->woken);
    }
}

static void leave_queue(batcher *self, waiter *leaving)
{
    TAILQ_REMOVE(&self->waiting, leaving, link);
    self->waiting_count--;
}

static void gather(batcher *self, batch *taken)
{
    waiter *head = TAILQ_FIRST(&self->waiting);
    for (waiter *next = head; next != NULL && taken->count < self->batch_size;) {
        waiter *candidate = next;
        next = TAILQ_NEXT(candidate, link);
        if (candidate == head || steps_agree(taken->signature, &head->work, &candidate->work)) {
            leave_queue(self, candidate);
            candidate->state = RUNNING;
            taken->steps[taken->count++] = &candidate->work;
        }
    }
}

/*
 * A run takes the processors from the threads that are reading requests, so under load few would
 * be in the queue when it ends. The head lets those threads go first while they keep arriving.
 */
static void let_others_arrive(batcher *self)
{
    size_t seen = 0;
    while (self->had_company && seen < self->waiting_count &&
           self->waiting_count < self->batch_size) {
        seen = self->waiting_count;
        pthread_mutex_unlock(&self->lock);
        sched_yield();
        pthread_mutex_lock(&self->lock);
    }
}

static void lead(batcher *self, batch *taken)
{
    let_others_arrive(self);
    gather(self, taken);
    self->had_company = taken->count > 1;
    wake_head(self);
    pthread_mutex_unlock(&self->lock);
    batch_run(taken);
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < taken->count; i++) {
        waiter *member = (waiter *)taken->steps[i];
        member->state = DONE;
        pthread_cond_signal(&member->woken);
    }
    taken->count = 0;
    wake_head(self);
}

/* A step that has been taken cannot leave: its batch is using it. */
static weft_status see_through(batcher *self, waiter *mine)
{
    TAILQ_INSERT_TAIL(&self->waiting, mine, link);
    self->waiting_count++;
    while (mine->state == WAITING) {
        batch *idle = TAILQ_FIRST(&self->waiting) == mine ? idle_batch(self) : NULL;
        if (idle != NULL) {
            lead(self, idle);
            break;
        }
        weft_status status = exchange_wait(mine->work.request, &mine->woken, &self->lock);
        if (status != WEFT_OK && mine->state == WAITING) {
            leave_queue(self, mine);
            wake_head(self);
            return status;
        }
    }
    while (mine->state == RUNNING) {
        pthread_cond_wait(&mine->woken, &self->lock);
    }
    return WEFT_OK;
}

/* ---- The call ---- */

weft_status batcher_run(batcher *self, const step *wanted)
{
    waiter mine = {*wanted, WAITING, .woken = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&self->lock);
    weft_status status = see_through(self, &mine);
    pthread_mutex_unlock(&self->lock);
    pthread_cond_destroy(&mine.woken);
    if (mine.work.status != WEFT_OK) {
        const char *message = mine.work.message;
        status = message != NULL ? weft_fail(mine.work.status, "%s", message) : out_of_memory();
        free(mine.work.message);
    }
    return status;
}
