#include "tools/cli/check/check.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/check/cases.h"
#include "tools/cli/check/examine.h"
#include "tools/cli/check/tally.h"

#define REFERENCE "cpu-blas"
#define USUAL_TIMEOUT 60
#define LONGEST_TIMEOUT 86400

/* More would repeat one fault. After a hang, one is enough. */
#define MOST_FINDINGS_OF_OPERATOR 3

typedef struct check {
    examiner terms;
    worker child;
    tally counts;
    json_t *findings_of; /* by the operator in the table of cases */
} check;

static weft_status ask(check *self, json_t *request, json_t *news, weft_status *outcome)
{
    weft_status status = request != NULL && news != NULL
                             ? worker_ask(&self->child, request, news, outcome)
                             : out_of_memory();
    json_decref(request);
    TRY(status);
    const char *stage = json_string_value(json_object_get(news, "stage"));
    if (self->child.process == 0 && stage != NULL) {
        weft_fail(*outcome, "%s while %s", weft_last_error(), stage);
    }
    return WEFT_OK;
}

/* A process in which something went wrong is not trusted with the next case. */
static weft_status record(check *self, const char *name, const json_t *news, weft_status outcome)
{
    if (outcome == WEFT_OK) {
        return tally_pass(&self->counts, news);
    }
    worker_stop(&self->child);
    return tally_finding(&self->counts, name, news);
}

/* Where a word begins, so that Relu is not found in LeakyRelu. */
static bool holds(const char *text, const char *part)
{
    const char *found = strstr(text, part);
    while (found != NULL && found > text && isalnum((unsigned char)found[-1])) {
        found = strstr(found + 1, part);
    }
    return found != NULL;
}

static bool is_wanted(const cli_arguments *arguments, const char *text)
{
    bool wanted = cli_value(arguments, "only") == NULL;
    for (size_t i = 0; !wanted && cli_each(arguments, "only", i) != NULL; i++) {
        wanted = holds(text, cli_each(arguments, "only", i));
    }
    return wanted;
}

static weft_status check_case(void *user, const char *op, const char *text)
{
    check *self = user;
    json_int_t findings = json_integer_value(json_object_get(self->findings_of, op));
    if (!is_wanted(self->terms.arguments, text)) {
        return WEFT_OK;
    }
    if (findings >= MOST_FINDINGS_OF_OPERATOR) {
        self->counts.skipped++;
        return WEFT_OK;
    }
    json_t *news = json_object();
    weft_status outcome = WEFT_OK;
    weft_status status = ask(self, json_pack("{ss}", "case", text), news, &outcome);
    if (status == WEFT_OK && outcome == WEFT_ERROR_UNSUPPORTED) {
        status = tally_refusal(&self->counts, news);
    } else if (status == WEFT_OK) {
        status = record(self, text, news, outcome);
        findings += outcome == WEFT_ERROR_DEADLINE ? MOST_FINDINGS_OF_OPERATOR : outcome != WEFT_OK;
    }
    json_decref(news);
    TRY(status);
    bool noted = json_object_set_new(self->findings_of, op, json_integer(findings)) == 0;
    return noted ? WEFT_OK : out_of_memory();
}

/* The author means each of these to reach the provider, so one that does not is a finding. */
static weft_status check_operand(check *self, size_t index)
{
    json_t *news = json_object();
    weft_status outcome = WEFT_OK;
    weft_status status = ask(self, json_pack("{sI}", "operand", (json_int_t)index), news, &outcome);
    if (outcome == WEFT_OK && json_object_size(json_object_get(news, "ran")) == 0 &&
        status == WEFT_OK) {
        outcome = weft_fail(WEFT_ERROR_UNSUPPORTED, "these inputs reach no node that %s takes",
                            self->terms.provider);
    }
    if (status == WEFT_OK) {
        status = record(self, cli_operand(self->terms.arguments, index), news, outcome);
    }
    json_decref(news);
    return status;
}

static weft_status meet_provider(check *self)
{
    json_t *news = json_object();
    weft_status outcome = WEFT_OK;
    weft_status status = ask(self, json_object(), news, &outcome);
    if (status == WEFT_OK && outcome != WEFT_OK) {
        status = self->child.process == 0 ? with_context(outcome, self->terms.provider) : outcome;
    }
    if (status == WEFT_OK) {
        status = tally_begin(&self->counts, json_object_get(news, "operators"));
    }
    json_decref(news);
    return status;
}

/* The list is set before --set is read, which warns of keys for providers that are not in it. */
static weft_status open_options(examiner *terms)
{
    char *list = NULL;
    TRY(weft_options_open(cli_value(terms->arguments, "config"), &terms->plain));
    if (asprintf(&list, "%s," REFERENCE, terms->provider) < 0) {
        return out_of_memory();
    }
    weft_status status = weft_options_set(terms->plain, "providers", list);
    free(list);
    TRY(status);
    TRY(cli_apply_options(terms->arguments, terms->plain));
    TRY(weft_options_set(terms->plain, "strict", "true"));
    TRY(weft_options_set(terms->plain, "check_kernels", "false"));

    TRY(weft_options_copy(terms->plain, &terms->guarded));
    TRY(weft_options_set(terms->guarded, "check_kernels", "true"));
    TRY(weft_options_copy(terms->plain, &terms->reference));
    TRY(weft_options_set(terms->reference, "providers", REFERENCE));
    return weft_options_set(terms->reference, "fuse", "false");
}

static weft_status read_flags(check *self)
{
    cli_arguments *arguments = self->terms.arguments;
    int64_t timeout = USUAL_TIMEOUT;
    if (self->terms.provider[0] == '\0' || strchr(self->terms.provider, ',') != NULL) {
        return cli_misuse(arguments, "--check takes the name of one provider");
    }
    TRY(cli_real(arguments, "rtol", &self->terms.given.relative));
    TRY(cli_real(arguments, "atol", &self->terms.given.absolute));
    TRY(cli_integer(arguments, "timeout", 1, LONGEST_TIMEOUT, &timeout));
    self->child.patience = (int)timeout;
    return open_options(&self->terms);
}

static weft_status run_check(check *self)
{
    TRY(self->findings_of != NULL ? read_flags(self) : out_of_memory());
    TRY(meet_provider(self));
    TRY(each_case(check_case, self));
    for (size_t i = 0; cli_operand(self->terms.arguments, i) != NULL; i++) {
        TRY(check_operand(self, i));
    }
    return tally_report(&self->counts);
}

weft_status check_provider(cli_arguments *arguments, const char *provider)
{
    check self = {
        .terms = {.provider = provider, .arguments = arguments, .given = {-1, -1}},
        .child = {.serve = examine, .user = &self.terms},
        .counts = {.provider = provider, .as_json = cli_value(arguments, "json") != NULL},
        .findings_of = json_object(),
    };
    weft_status status = run_check(&self);
    worker_stop(&self.child);
    tally_free(&self.counts);
    json_decref(self.findings_of);
    weft_options_free(self.terms.plain);
    weft_options_free(self.terms.guarded);
    weft_options_free(self.terms.reference);
    return status;
}
