#include "tools/cli/check/repeat.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/check/samples.h"
#include "tools/cli/closeness.h"
#include "tools/cli/numbers.h"

#define RUNNERS 3
#define ROUNDS 4

typedef struct runner {
    weft_session *session;
    const job *example; /* its inputs, and the outputs that they must give */
    tolerance allowed;
    pthread_rwlock_t *gate;
    pthread_t thread;
    weft_status status;
    char message[1024];
} runner;

static weft_status run_example(const runner *self)
{
    const weft_signature *signature = self->example->signature;
    weft_value **outputs = calloc(signature->output_count + 1, sizeof(weft_value *));
    if (outputs == NULL) {
        return out_of_memory();
    }
    weft_status status = weft_session_run(self->session, self->example->inputs,
                                          signature->input_count, outputs, signature->output_count);
    for (size_t i = 0; status == WEFT_OK && i < signature->output_count; i++) {
        status = check_output_close(signature->outputs[i], outputs[i], self->example->outputs[i],
                                    self->allowed);
    }
    release_values(outputs, signature->output_count);
    free((void *)outputs);
    return status;
}

static void *run_rounds(void *user)
{
    runner *self = user;
    pthread_rwlock_rdlock(self->gate);
    for (size_t round = 0; self->status == WEFT_OK && round < ROUNDS; round++) {
        self->status = run_example(self);
    }
    pthread_rwlock_unlock(self->gate);
    (void)snprintf(self->message, sizeof self->message, "%s", weft_last_error());
    return NULL;
}

/* Threads that share a buffer spoil each other's results only if their inputs differ. */
static weft_status run_together(const runner *model, const job *const examples[2])
{
    pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
    runner runners[RUNNERS];
    size_t started = 0;
    int error = 0;
    pthread_rwlock_wrlock(&gate);
    while (error == 0 && started < RUNNERS) {
        runner *next = &runners[started];
        *next = *model;
        next->example = examples[started % 2];
        next->gate = &gate;
        error = pthread_create(&next->thread, NULL, run_rounds, next);
        started += error == 0;
    }
    pthread_rwlock_unlock(&gate);

    weft_status status = WEFT_OK;
    for (size_t i = 0; i < started; i++) {
        pthread_join(runners[i].thread, NULL);
        if (runners[i].status != WEFT_OK) {
            status = weft_fail(WEFT_ERROR_PROVIDER, "with %d threads running it at once: %s",
                               RUNNERS, runners[i].message);
        }
    }
    return error == 0 ? status
                      : weft_fail(WEFT_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
}

/* Integers after the first input are mostly indices and sizes, which must keep their order. */
static weft_status vary_inputs(const job *first, job *second)
{
    for (size_t i = 0; i < first->signature->input_count; i++) {
        weft_value *input = first->inputs[i];
        bool has_numbers = input != NULL && weft_value_items(input) == NULL &&
                           weft_value_type(input) != WEFT_STRING;
        if (has_numbers && (i == 0 || floats_in(weft_value_type(input)) > 0)) {
            TRY(reverse_elements(input, &second->inputs[i]));
        } else {
            second->inputs[i] = weft_value_retain(input);
        }
    }
    return WEFT_OK;
}

static weft_status repeat(const job *first, job *second, bool is_random)
{
    TRY(vary_inputs(first, second));
    bool takes_variation = job_execute(second) == WEFT_OK;
    const runner again = {second->session, first,
                          .allowed = {.absolute = is_random ? INFINITY : 0}};
    if (run_example(&again) != WEFT_OK) {
        return weft_fail(WEFT_ERROR_PROVIDER, "in a session that has run on other inputs: %s",
                         weft_last_error());
    }
    return run_together(&again, (const job *[]){first, takes_variation ? second : first});
}

weft_status check_repeats(const char *path, const weft_options *options, const job *first,
                          bool is_random)
{
    job second = {0};
    weft_status status = job_open(path, options, &second);
    if (status == WEFT_OK) {
        status = repeat(first, &second, is_random);
    }
    job_close(&second);
    return status;
}
