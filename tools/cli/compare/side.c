#include "tools/cli/compare/side.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/numbers.h"

weft_status named_values_keep(named_values *kept, const weft_port *const *ports,
                              weft_value *const *values, size_t count)
{
    kept->names = calloc(count + 1, sizeof(char *));
    kept->values = calloc(count + 1, sizeof(weft_value *));
    if (kept->names == NULL || kept->values == NULL) {
        return out_of_memory();
    }
    for (; kept->count < count; kept->count++) {
        kept->names[kept->count] = strdup(ports[kept->count]->name);
        if (kept->names[kept->count] == NULL) {
            return out_of_memory();
        }
        kept->values[kept->count] = weft_value_retain(values[kept->count]);
    }
    return WEFT_OK;
}

void named_values_free(named_values *kept)
{
    release_values(kept->values, kept->count);
    for (size_t i = 0; i < kept->count; i++) {
        free(kept->names[i]);
    }
    free((void *)kept->names);
    free((void *)kept->values);
    *kept = (named_values){0};
}

weft_value *const *named_value(const named_values *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->names[i], name) == 0) {
            return &list->values[i];
        }
    }
    return NULL;
}

static weft_status execute(const side *self, job *work)
{
    job_clear(work);
    for (size_t i = 0; i < work->signature->input_count; i++) {
        const weft_port *port = work->signature->inputs[i];
        weft_value *const *given = named_value(self->inputs, port->name);
        weft_type type = self->converts_inputs ? port->type : WEFT_UNDEFINED;
        TRY(given != NULL ? convert_value(*given, type, &work->inputs[i]) : WEFT_OK);
    }
    return job_execute(work);
}

weft_status side_finish_job(side *self, job *work)
{
    self->providers = json_array();
    for (size_t i = 0; weft_session_provider(work->session, i) != NULL; i++) {
        append_or_drop(&self->providers, text_to_json(weft_session_provider(work->session, i)));
    }
    TRY(self->providers != NULL ? execute(self, work) : out_of_memory());
    return named_values_keep(&self->outputs, work->signature->outputs, work->outputs,
                             work->signature->output_count);
}

weft_status side_run(side *self)
{
    job work = {0};
    weft_status status = job_open(self->model, self->options, &work);
    if (status == WEFT_OK) {
        status = side_finish_job(self, &work);
    }
    job_close(&work);
    return status;
}

/* ---- Watching ---- */

typedef struct watching {
    watcher *watch;
    void *user;
    weft_run *run;
    weft_status status;
    char message[1024]; /* of the watcher's failure, which that of the cancellation would replace */
} watching;

static void on_event(void *user, const weft_event *event)
{
    watching *self = user;
    for (size_t i = 0; self->status == WEFT_OK && i < event->output_count; i++) {
        self->status = event->outputs[i][0] != '\0' ? self->watch(self->user, event, i) : WEFT_OK;
        if (self->status != WEFT_OK) {
            (void)snprintf(self->message, sizeof self->message, "%s", weft_last_error());
            weft_run_cancel(self->run);
        }
    }
}

static weft_status watch_job(const side *self, weft_options *options, watching *state, job *work)
{
    TRY(weft_options_set_default(options, "fuse", "false"));
    TRY(job_open(self->model, options, work));
    state->run = work->run;
    weft_run_observe(work->run, on_event, state);
    weft_status status = execute(self, work);
    return state->status != WEFT_OK ? weft_fail(state->status, "%s", state->message) : status;
}

weft_status side_watch(const side *self, watcher *watch, void *user)
{
    weft_options *options = NULL;
    TRY(weft_options_copy(self->options, &options));
    watching state = {.watch = watch, .user = user};
    job work = {0};
    weft_status status = watch_job(self, options, &state, &work);
    job_close(&work);
    weft_options_free(options);
    return status;
}

void side_free(side *self)
{
    weft_options_free(self->options);
    json_decref(self->providers);
    named_values_free(&self->outputs);
    trace_free(&self->steps);
}
