#include "tools/daemon/decoders/job.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/text.h"
#include "tools/daemon/clock.h"

/* As much as JSON can bring. A worker tokenizes it, and meanwhile takes no step. */
#define MOST_TEXT_BYTES (1U << 20)

/* Text that waits for its reader. A worker only adds to the list, so it waits for nobody. */
typedef struct piece {
    STAILQ_ENTRY(piece) link;
    size_t input;
    char text[];
} piece;

size_t generated_count(const weft_result *result)
{
    size_t count = 0;
    for (size_t i = 0; result != NULL && i < result->hypothesis_count; i++) {
        count += result->hypotheses[i]->token_count;
    }
    return count;
}

const weft_hypothesis *job_hypothesis(const decode_job *self, size_t input, size_t rank)
{
    static const weft_hypothesis empty = {.size = sizeof empty, .text = ""};
    const weft_result *result = self->tasks[input].result;
    return rank < result->hypothesis_count ? result->hypotheses[rank] : &empty;
}

/* ---- On a worker ---- */

/* The connection's thread watches the client, but not while it is stuck in writing to it. */
static int should_stop(void *user)
{
    const decode_job *self = user;
    return self->is_cancelled || seconds_now() >= self->request->deadline;
}

/* The library names a model's files in full, and where they lie is not for clients to know. */
static void hide_folder(char *message, const char *model_path)
{
    const char *slash = strrchr(model_path, '/');
    size_t length = slash != NULL ? (size_t)(slash + 1 - model_path) : 0;
    char *found = message;
    while (length > 1 && (found = memmem(found, strlen(found), model_path, length)) != NULL) {
        memmove(found, found + length, strlen(found + length) + 1);
    }
}

/* Needs the lock. A recording lies in memory, so what cannot be read of it is the client's fault.
 */
static void keep_failure(decode_job *self, const task *failed, weft_status status)
{
    if (self->status != WEFT_OK) {
        return;
    }
    if (self->count > 1) {
        (void)weft_fail(status, "input %zu of %zu: %s", (size_t)(failed - self->tasks) + 1,
                        self->count, weft_last_error());
    }
    bool is_damaged = status == WEFT_ERROR_IO && failed->asked.audio != NULL;
    self->status = is_damaged ? WEFT_ERROR_ARGUMENT : status;
    self->message = strdup(weft_last_error());
    if (self->message != NULL) {
        hide_folder(self->message, self->decoder->base.path);
    }
}

/* Needs the lock. */
static void mark_begun(decode_job *self, task *running)
{
    self->silent -= !running->has_begun;
    running->has_begun = true;
}

static int take_token(void *user, const weft_token *token)
{
    task *running = user;
    decode_job *self = running->job;
    size_t size = strlen(token->text) + 1;
    piece *added = size > 1 ? malloc(sizeof *added + size) : NULL;
    bool is_lost = size > 1 && added == NULL;
    pthread_mutex_lock(&self->lock);
    if (added != NULL) {
        added->input = (size_t)(running - self->tasks);
        memcpy(added->text, token->text, size);
        STAILQ_INSERT_TAIL(&self->pieces, added, link);
    } else if (is_lost) {
        keep_failure(self, running, out_of_memory());
    }
    mark_begun(self, running);
    if (self->silent == 0) {
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return is_lost;
}

static void take_result(task *ended, weft_status status, weft_result *result)
{
    decode_job *self = ended->job;
    self->request->listed->record->tokens += generated_count(result);
    pthread_mutex_lock(&self->lock);
    if (status != WEFT_OK) {
        keep_failure(self, ended, status);
    }
    ended->result = result;
    mark_begun(self, ended);
    self->unfinished--;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* ---- Beginning and ending ---- */

static void cancel(decode_job *self)
{
    self->is_cancelled = true;
    size_t withdrawn = workers_withdraw(&self->decoder->crew, self->tasks, self->count);
    pthread_mutex_lock(&self->lock);
    self->unfinished -= withdrawn;
    pthread_mutex_unlock(&self->lock);
}

static void finish(void *work)
{
    decode_job *self = work;
    if (self->count > 0) {
        cancel(self);
    }
    pthread_mutex_lock(&self->lock);
    while (self->unfinished > 0) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    for (piece *next = STAILQ_FIRST(&self->pieces); next != NULL;) {
        piece *unread = next;
        next = STAILQ_NEXT(unread, link);
        free(unread);
    }
    for (size_t i = 0; i < self->count; i++) {
        free((void *)self->tasks[i].asked.text);
        free((void *)self->tasks[i].asked.ids);
        weft_result_free(self->tasks[i].result);
    }
    self->clear(self);
    parameters_clear(&self->search);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self->tasks);
    free(self->message);
    free(self);
}

void *job_create(exchange *request, size_t size, void (*clear)(decode_job *self))
{
    decode_job *self = calloc(1, size);
    if (self != NULL) {
        *self = (decode_job){
            .request = request,
            .clear = clear,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER,
        };
        STAILQ_INIT(&self->pieces);
        request->work = self;
        request->finish = finish;
    }
    return self;
}

weft_status job_prepare(decode_job *self, size_t count)
{
    self->decoder = (served_decoder *)self->request->listed->model;
    weft_request asked = {.size = sizeof asked, .poll = should_stop, .poll_user = self};
    TRY(parameters_apply(&self->search, self->decoder->decoder, &self->request->setup->limits,
                         count, &asked, &self->n_best));
    self->tasks = calloc(count + 1, sizeof *self->tasks);
    if (self->tasks == NULL) {
        return out_of_memory();
    }
    for (; self->count < count; self->count++) {
        task *added = &self->tasks[self->count];
        *added = (task){.asked = asked, .done = take_result, .job = self};
        added->asked.token_user = added;
    }
    return WEFT_OK;
}

weft_status job_set_text(decode_job *self, size_t input, weft_string text)
{
    if (text.length > MOST_TEXT_BYTES) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a text has %zu bytes, but may have %u", text.length,
                         MOST_TEXT_BYTES);
    }
    if (text.length > 0 && memchr(text.bytes, '\0', text.length) != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a text has a NUL character");
    }
    self->tasks[input].asked.text = strndup(text.length > 0 ? text.bytes : "", text.length);
    return self->tasks[input].asked.text != NULL ? WEFT_OK : out_of_memory();
}

/* ---- Waiting ---- */

static bool has_ended(const decode_job *self)
{
    return self->unfinished == 0;
}

static bool has_begun(const decode_job *self)
{
    return self->silent == 0;
}

static bool has_news(const decode_job *self)
{
    return has_ended(self) || !STAILQ_EMPTY(&self->pieces);
}

static weft_status wait_until(decode_job *self, bool (*is_reached)(const decode_job *))
{
    weft_status status = WEFT_OK;
    pthread_mutex_lock(&self->lock);
    while (status == WEFT_OK && self->status == WEFT_OK && !is_reached(self)) {
        status = exchange_wait(self->request, &self->changed, &self->lock);
    }
    if (status == WEFT_OK && self->status != WEFT_OK) {
        status =
            self->message != NULL ? weft_fail(self->status, "%s", self->message) : out_of_memory();
    }
    pthread_mutex_unlock(&self->lock);
    if (status != WEFT_OK) {
        cancel(self);
    }
    return status;
}

static void submit(decode_job *self)
{
    self->unfinished = self->count;
    self->silent = self->count;
    workers_add(&self->decoder->crew, self->tasks, self->count);
}

weft_status job_run(decode_job *self)
{
    submit(self);
    return wait_until(self, has_ended);
}

weft_status job_stream(decode_job *self)
{
    for (size_t i = 0; i < self->count; i++) {
        self->tasks[i].asked.on_token = take_token;
    }
    submit(self);
    return wait_until(self, has_begun);
}

weft_status job_next_text(decode_job *self, size_t *input, json_t **text)
{
    *text = NULL;
    /* While tokens keep coming, no wait is long enough to make this check. */
    TRY(exchange_check(self->request));
    TRY(wait_until(self, has_news));
    pthread_mutex_lock(&self->lock);
    piece *first = STAILQ_FIRST(&self->pieces);
    if (first != NULL) {
        STAILQ_REMOVE_HEAD(&self->pieces, link);
    }
    pthread_mutex_unlock(&self->lock);
    if (first == NULL) {
        return WEFT_OK;
    }
    *input = first->input;
    *text = text_to_json(first->text);
    free(first);
    return *text != NULL ? WEFT_OK : out_of_memory();
}
