#include <pthread.h>
#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/compile.h"
#include "core/graph/place.h"
#include "core/runtime/arguments.h"
#include "core/runtime/execute.h"

struct weft_session {
    region memory;
    const char *source;
    weft_signature signature;
    provider_list providers;
    plan *steps;
    value_pool *results;
    size_t threads;
    bool check_shapes;

    pthread_mutex_t lock;
    weft_run *idle; /* what weft_session_run() works with */
};

struct weft_run {
    weft_session *session;
    weft_run *next_idle;
    weft_context context;
};

/* ---- Opening ---- */

static weft_status build_session(compiler *job, weft_session *session)
{
    TRY(compile_model(job));
    TRY(check_all_placed(job->source->top));
    session->source = region_text(&session->memory, job->source->source);
    if (session->source == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(signature_copy(&session->memory, &job->source->signature, &session->signature));
    TRY(value_pool_create(&session->results));
    TRY(plan_build(job->source->top, &job->providers, true, &session->steps));

    session->threads = (size_t)weft_options_number(job->options, "threads", 0);
    if (session->threads == 0) {
        session->threads = threads_available();
    }
    session->check_shapes = weft_options_number(job->options, "check_shapes", 0) != 0;
    session->providers = job->providers;
    job->providers = (provider_list){0};
    return WEFT_OK;
}

static weft_status open_session(const model_origin *origin, const weft_options *options,
                                weft_session **opened)
{
    *opened = NULL;
    weft_session *session = memory_new(1, sizeof *session);
    if (session == NULL) {
        return OUT_OF_MEMORY;
    }
    session->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;

    compiler job;
    weft_status status = compiler_open(&job, origin, options, true);
    if (status == WEFT_OK) {
        status = error_context(build_session(&job, session), "%s", job.source->source);
    }
    if (status == WEFT_OK) {
        *opened = session;
    } else {
        weft_session_free(session);
    }
    compiler_close(&job);
    return status;
}

weft_status weft_session_open(const char *path, const weft_options *options, weft_session **session)
{
    return open_session(&(model_origin){.path = path}, options, session);
}

weft_status weft_session_open_memory(const void *bytes, size_t size, const weft_options *options,
                                     weft_session **session)
{
    model_origin origin = {.bytes = bytes != NULL ? bytes : "", .size = bytes != NULL ? size : 0};
    return open_session(&origin, options, session);
}

void weft_session_trim(weft_session *session)
{
    pthread_mutex_lock(&session->lock);
    weft_run *idle = session->idle;
    session->idle = NULL;
    pthread_mutex_unlock(&session->lock);
    while (idle != NULL) {
        weft_run *next = idle->next_idle;
        weft_run_free(idle);
        idle = next;
    }
    if (session->results != NULL) {
        value_pool_trim(session->results);
    }
}

void weft_session_free(weft_session *session)
{
    if (session == NULL) {
        return;
    }
    weft_session_trim(session);
    value_pool_close(session->results);
    plan_free(session->steps);
    providers_close(&session->providers);
    region_free(&session->memory);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

const weft_signature *weft_session_signature(const weft_session *session)
{
    return &session->signature;
}

weft_status weft_session_find_input(const weft_session *session, const char *name, size_t *index)
{
    return error_context(find_input(&session->signature, name, index), "%s", session->source);
}

/* ---- Running ---- */

weft_status weft_run_create(weft_session *session, weft_run **run)
{
    *run = memory_new(1, sizeof **run);
    if (*run == NULL) {
        return OUT_OF_MEMORY;
    }
    (*run)->session = session;
    weft_status status =
        context_init(&(*run)->context, session->steps, session->results, session->threads);
    if (status != WEFT_OK) {
        weft_run_free(*run);
        *run = NULL;
    }
    return status;
}

void weft_run_free(weft_run *run)
{
    if (run != NULL) {
        context_free(&run->context);
        free(run);
    }
}

void weft_run_observe(weft_run *run, weft_event_fn *callback, void *user)
{
    run->context.observer = callback;
    run->context.observer_user = user;
}

void weft_run_cancel(weft_run *run)
{
    atomic_store(&run->context.cancelled, true);
}

static void clear_outputs(weft_value **outputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        outputs[i] = NULL;
    }
}

weft_status weft_run_execute(weft_run *run, weft_value *const *inputs, size_t input_count,
                             weft_value **outputs, size_t output_count)
{
    const weft_session *session = run->session;
    clear_outputs(outputs, output_count);
    weft_status status = check_arguments(&session->signature, session->check_shapes, inputs,
                                         input_count, output_count);
    if (status == WEFT_OK) {
        status = context_execute(&run->context, inputs, outputs);
    }
    return status == WEFT_OK ? status : error_context(status, "%s", session->source);
}

weft_status weft_session_run(weft_session *session, weft_value *const *inputs, size_t input_count,
                             weft_value **outputs, size_t output_count)
{
    pthread_mutex_lock(&session->lock);
    weft_run *run = session->idle;
    if (run != NULL) {
        session->idle = run->next_idle;
    }
    pthread_mutex_unlock(&session->lock);
    if (run == NULL) {
        clear_outputs(outputs, output_count);
        TRY(weft_run_create(session, &run));
    }

    weft_status status = weft_run_execute(run, inputs, input_count, outputs, output_count);

    pthread_mutex_lock(&session->lock);
    run->next_idle = session->idle;
    session->idle = run;
    pthread_mutex_unlock(&session->lock);
    return status;
}
