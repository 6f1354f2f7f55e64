#include "core/runtime/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/graph/compile.h"
#include "core/graph/place.h"
#include "core/runtime/arguments.h"
#include "core/runtime/quotas.h"

/* ---- Opening ---- */

static size_t memory_allowed(const weft_options *options)
{
    size_t chosen = (size_t)weft_options_number(options, "max_run_bytes", 0);
    if (chosen > 0) {
        return chosen;
    }
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t quota = memory_quota("");
    return quota < installed ? quota : installed;
}

static weft_status build_session(compiler *job, weft_session *session)
{
    TRY(compile_model(job));
    TRY(check_all_placed(job->source->top));
    session->source = region_text(&session->memory, job->source->source);
    if (session->source == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(signature_copy(&session->memory, &job->source->signature, &session->signature));
    TRY(plan_build(job->source->top, &job->providers, true, &session->steps));
    session->steps->most_bytes = memory_allowed(job->options);

    session->threads = (size_t)weft_options_number(job->options, "threads", 0);
    if (session->threads == 0) {
        session->threads = threads_available();
    }
    session->check_shapes = weft_options_number(job->options, "check_shapes", 0) != 0;
    session->steps->checks_kernels = weft_options_number(job->options, "check_kernels", 0) != 0;
    session->states = job->states;
    job->states = (state_layout){0};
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
    session->lock = lock_for_object();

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

weft_status weft_session_open_bytes(const void *bytes, size_t size, const weft_options *options,
                                    weft_session **session)
{
    model_origin origin = {.bytes = bytes != NULL ? bytes : "", .size = bytes != NULL ? size : 0};
    return open_session(&origin, options, session);
}

void weft_session_trim(weft_session *session)
{
    lock_acquire(session->lock);
    weft_run *idle = session->idle;
    session->idle = NULL;
    lock_release(session->lock);
    while (idle != NULL) {
        weft_run *next = idle->next_idle;
        weft_run_free(idle);
        idle = next;
    }
    for (size_t i = 0; session->steps != NULL && i <= session->steps->device_count; i++) {
        value_pool_trim(session->steps->results[i]);
    }
}

void weft_session_free(weft_session *session)
{
    if (session == NULL) {
        return;
    }
    weft_session_trim(session);
    plan_free(session->steps);
    providers_close(&session->providers);
    region_free(&session->states.memory);
    region_free(&session->memory);
    free(session);
}

const weft_signature *weft_session_signature(const weft_session *session)
{
    return &session->signature;
}

const char *weft_session_provider(const weft_session *session, size_t index)
{
    const provider_list *providers = &session->providers;
    return index < providers->count ? providers->items[index]->module->name : NULL;
}

static weft_memory *memory_of_space(const plan *steps, size_t space)
{
    return space > 0 ? (weft_memory *)steps->devices[space - 1] : NULL;
}

weft_memory *weft_session_input_memory(const weft_session *session, size_t index)
{
    const plan *steps = session->steps;
    bool exists = index < session->signature.input_count;
    return exists ? memory_of_space(steps, steps->top.inputs[index].space) : NULL;
}

weft_memory *weft_session_output_memory(const weft_session *session, size_t index)
{
    const plan *steps = session->steps;
    bool exists = index < session->signature.output_count;
    return exists ? memory_of_space(steps, steps->top.outputs[index].space) : NULL;
}

weft_status weft_session_find_input(const weft_session *session, const char *name, size_t *index)
{
    const weft_signature *signature = &session->signature;
    return error_context(find_port(signature->inputs, signature->input_count, "input", name, index),
                         "%s", session->source);
}

weft_status weft_session_find_output(const weft_session *session, const char *name, size_t *index)
{
    const weft_signature *signature = &session->signature;
    return error_context(
        find_port(signature->outputs, signature->output_count, "output", name, index), "%s",
        session->source);
}

/* ---- Running once ---- */

weft_status session_borrow_run(weft_session *session, weft_run **run)
{
    lock_acquire(session->lock);
    *run = session->idle;
    if (*run != NULL) {
        session->idle = (*run)->next_idle;
    }
    lock_release(session->lock);
    return *run != NULL ? WEFT_OK : weft_run_create(session, run);
}

void session_return_run(weft_run *run)
{
    weft_session *session = run->session;
    weft_run_reset(run);
    lock_acquire(session->lock);
    run->next_idle = session->idle;
    session->idle = run;
    lock_release(session->lock);
}

weft_status session_begin_call(weft_session *session, size_t input_count, weft_value **outputs,
                               size_t output_count, weft_run **run)
{
    const weft_signature *signature = &session->signature;
    for (size_t i = 0; i < output_count; i++) {
        outputs[i] = NULL;
    }
    if (input_count != signature->input_count || output_count != signature->output_count) {
        return weft_fail(
            WEFT_ERROR_ARGUMENT,
            "%s: the call has %zu inputs and %zu outputs, but the model has %zu and %zu",
            session->source, input_count, output_count, signature->input_count,
            signature->output_count);
    }
    return session_borrow_run(session, run);
}

weft_status weft_session_run(weft_session *session, weft_value *const *inputs, size_t input_count,
                             weft_value **outputs, size_t output_count)
{
    weft_run *run = NULL;
    TRY(session_begin_call(session, input_count, outputs, output_count, &run));
    for (size_t i = 0; i < input_count; i++) {
        run->context.inputs[i] = weft_value_retain(inputs[i]);
    }
    weft_status status = weft_run_execute(run);
    for (size_t i = 0; i < output_count; i++) {
        outputs[i] = weft_value_retain(weft_run_output(run, i));
    }
    session_return_run(run);
    return status;
}
