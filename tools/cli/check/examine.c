#include "tools/cli/check/examine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/check/cases.h"
#include "tools/cli/check/notation.h"
#include "tools/cli/check/placed.h"
#include "tools/cli/check/repeat.h"
#include "tools/cli/data_sets.h"
#include "tools/cli/made_up_inputs.h"

typedef struct examination {
    worker *link;
    const examiner *terms;
    const char *path;      /* of the model */
    const made_case *made; /* NULL for the author's own */
    placed_model model;
} examination;

static weft_status announce(const examination *self, const char *stage)
{
    return worker_tell(self->link, json_pack("{ss}", "stage", stage));
}

/* ---- Comparing ---- */

static tolerance tolerance_for(const examination *self, const weft_value *expected)
{
    weft_type type = expected != NULL ? weft_value_type(expected) : WEFT_UNDEFINED;
    tolerance usual = {1e-4, 1e-5};
    if (type == WEFT_FLOAT16 || type == WEFT_BFLOAT16) {
        double few_steps = type == WEFT_FLOAT16 ? 0x1p-8 : 0x1p-5;
        usual = (tolerance){few_steps, few_steps};
    }
    const tolerance *given = &self->terms->given;
    usual.relative = given->relative >= 0 ? given->relative : usual.relative;
    usual.absolute = given->absolute >= 0 ? given->absolute : usual.absolute;
    return self->model.is_random ? (tolerance){.absolute = INFINITY} : usual;
}

static weft_status compare_output(const examination *self, const job *work, size_t index,
                                  const weft_value *expected)
{
    TRY(worker_tell(self->link, json_pack("{sb}", "compared", !self->model.is_random)));
    return check_output_close(work->signature->outputs[index], work->outputs[index], expected,
                              tolerance_for(self, expected));
}

static weft_status run_reference(const examination *self, const job *work, job *reference)
{
    TRY(announce(self, "running cpu-blas"));
    TRY(job_open(self->path, self->terms->reference, reference));
    for (size_t i = 0; i < work->signature->input_count; i++) {
        reference->inputs[i] = weft_value_retain(work->inputs[i]);
    }
    return job_execute(reference);
}

/* An author's model may have operators that cpu-blas lacks. It is then held to the rules alone. */
static weft_status compare_with_reference(const examination *self, const job *work)
{
    job reference = {0};
    weft_status status = run_reference(self, work, &reference);
    if (status == WEFT_ERROR_UNSUPPORTED && self->made == NULL) {
        job_close(&reference);
        return WEFT_OK;
    }
    if (status != WEFT_OK) {
        status = weft_fail(WEFT_ERROR_MODEL, "cpu-blas alone fails: %s", weft_last_error());
    }
    for (size_t i = 0; status == WEFT_OK && i < work->signature->output_count; i++) {
        status = compare_output(self, work, i, reference.outputs[i]);
    }
    job_close(&reference);
    return status;
}

static weft_status compare_with_stored(const examination *self, const char *set, const job *work)
{
    for (size_t i = 0; i < work->signature->output_count; i++) {
        weft_value *expected = NULL;
        TRY(read_stored_output(set, work, i, &expected));
        weft_status status = compare_output(self, work, i, expected);
        weft_value_release(expected);
        TRY(status);
    }
    return WEFT_OK;
}

/* ---- Running ---- */

static weft_status run_guarded(examination *self, job *work)
{
    TRY(announce(self, "running it"));
    weft_run_observe(work->run, placed_observe, &self->model);
    return job_execute(work);
}

/* A data_set_fn. Without a data set, the outputs are compared with cpu-blas's. */
static weft_status check_inputs(void *user, const char *set, job *work)
{
    examination *self = user;
    TRY(run_guarded(self, work));
    TRY(set != NULL ? compare_with_stored(self, set, work) : compare_with_reference(self, work));
    TRY(announce(self, "running it again, and from several threads"));
    TRY(check_repeats(self->path, self->terms->plain, work, self->model.is_random));
    TRY(worker_tell(self->link, json_pack("{so}", "ran", placed_operators(&self->model, true))));
    return announce(self, "closing the session");
}

static weft_status give_inputs(const examination *self, job *work)
{
    if (self->made == NULL) {
        TRY(job_read_inputs(self->terms->arguments, work));
        return make_up_inputs(self->terms->arguments, work);
    }
    for (size_t i = 0; i < self->made->input_count; i++) {
        work->inputs[i] = weft_value_retain(self->made->inputs[i]);
    }
    return WEFT_OK;
}

static weft_status check_model(examination *self, job *work)
{
    TRY(job_open(self->path, self->terms->guarded, work));
    TRY(give_inputs(self, work));
    return check_inputs(self, NULL, work);
}

static weft_status try_bad_input(examination *self, job *work)
{
    TRY(job_open(self->path, self->terms->guarded, work));
    TRY(give_inputs(self, work));
    return run_guarded(self, work);
}

static weft_status check_refusal(examination *self, job *work)
{
    weft_status status = try_bad_input(self, work);
    if (status == WEFT_OK) {
        return weft_fail(WEFT_ERROR_PROVIDER, "it takes this bad input, and should fail");
    }
    return status == WEFT_ERROR_ARGUMENT || status == WEFT_ERROR_MODEL ? WEFT_OK : status;
}

static weft_status place(examination *self)
{
    TRY(announce(self, "loading the model"));
    TRY(placed_open(self->path, self->terms->plain, self->terms->provider, &self->model));
    json_t *placed = placed_operators(&self->model, false);
    bool is_taken = json_object_size(placed) > 0;
    TRY(worker_tell(self->link, json_pack("{so so}", "placed", placed, "declined",
                                          declined_operators(&self->model))));
    return is_taken ? WEFT_OK
                    : weft_fail(WEFT_ERROR_UNSUPPORTED,
                                "%s takes none of its nodes; `weft inspect --placement` says why",
                                self->terms->provider);
}

/* The case names the model already. */
static weft_status without_path(weft_status status, const char *path)
{
    const char *text = weft_last_error();
    const char *found = strstr(text, path);
    if (status == WEFT_OK || found == NULL || found[strlen(path)] != ':') {
        return status;
    }
    return weft_fail(status, "%.*s%s", (int)(found - text), text,
                     found + strlen(path) + strlen(": "));
}

typedef weft_status check_fn(examination *self, job *work);

static weft_status examine_model(examination *self, check_fn *check)
{
    job work = {0};
    weft_status status = place(self);
    if (status == WEFT_OK) {
        status = check(self, &work);
    }
    status = without_path(status, self->path);
    job_close(&work);
    placed_free(&self->model);
    return status;
}

/* ---- Requests ---- */

static weft_status examine_bytes(examination self, check_fn *check)
{
    const message *model = &self.made->model;
    int file = memfd_create("case.onnx", MFD_CLOEXEC);
    if (file < 0) {
        return fail_errno("the case's model", "make a file");
    }
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    self.path = path;
    bool written = write(file, model->bytes, model->size) == (ssize_t)model->size;
    weft_status status =
        written ? examine_model(&self, check) : fail_errno("the case's model", "write");
    close(file);
    return status;
}

static weft_status examine_case(examination self, const char *text)
{
    bool is_bad = text[0] == BAD_INPUT_MARK;
    made_case made;
    self.made = &made;
    weft_status status = make_case(text + is_bad, &made);
    if (status == WEFT_OK) {
        status = examine_bytes(self, is_bad ? check_refusal : check_model);
    }
    free_case(&made);
    return status;
}

static weft_status examine_folder(examination self, const char *folder)
{
    char *path = NULL;
    if (asprintf(&path, "%s/model.onnx", folder) < 0) {
        return out_of_memory();
    }
    self.path = path;
    weft_status status = place(&self);
    if (status == WEFT_OK) {
        status = each_data_set(folder, self.terms->guarded, check_inputs, &self);
    }
    status = without_path(status, path);
    placed_free(&self.model);
    free(path);
    return status;
}

static weft_status examine_path(examination self, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        return examine_folder(self, path);
    }
    self.path = path;
    return examine_model(&self, check_model);
}

typedef struct search {
    const char *provider;
    json_t *operators;
} search;

static void keep_operators(void *user, const weft_provider_info *info)
{
    search *wanted = user;
    if (strcmp(info->name, wanted->provider) == 0) {
        wanted->operators = texts_to_json(info->operators, info->operator_count);
    }
}

/* A session that needs no kernel fails just where a provider cannot be opened. */
static weft_status describe_provider(const examination *self)
{
    made_case made;
    weft_session *session = NULL;
    TRY(announce(self, "loading and opening the provider"));
    weft_status status = make_case("Identity(float32[1])", &made);
    if (status == WEFT_OK) {
        status = weft_session_open_bytes(made.model.bytes, made.model.size, self->terms->plain,
                                         &session);
    }
    weft_session_free(session);
    free_case(&made);
    TRY(status);

    search wanted = {self->terms->provider, NULL};
    TRY(announce(self, "listing all providers"));
    TRY(weft_list_providers(self->terms->plain, keep_operators, &wanted));
    return worker_tell(self->link, json_pack("{so}", "operators", wanted.operators));
}

weft_status examine(worker *self, const json_t *request)
{
    const examination begun = {.link = self, .terms = self->user};
    const json_t *text = json_object_get(request, "case");
    const json_t *operand = json_object_get(request, "operand");
    if (text != NULL) {
        return examine_case(begun, json_string_value(text));
    }
    if (operand != NULL) {
        size_t index = (size_t)json_integer_value(operand);
        return examine_path(begun, cli_operand(begun.terms->arguments, index));
    }
    return describe_provider(&begun);
}
