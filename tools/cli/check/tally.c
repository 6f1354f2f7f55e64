#include "tools/cli/check/tally.h"

#include <string.h>

#define NAME_WIDTH 36

/* NULL if memory runs out. */
static json_t *row_of(tally *self, const char *op)
{
    if (json_object_get(self->operators, op) == NULL) {
        (void)json_object_set_new(
            self->operators, op,
            json_pack("{si si si sn}", "passed", 0, "compared", 0, "failed", 0, "declined"));
    }
    return json_object_get(self->operators, op);
}

static json_int_t count_in(const json_t *row, const char *column)
{
    return json_integer_value(json_object_get(row, column));
}

weft_status tally_begin(tally *self, const json_t *registered)
{
    self->operators = json_object();
    self->findings = json_array();
    bool complete = self->operators != NULL && self->findings != NULL;
    for (size_t i = 0; complete && i < json_array_size(registered); i++) {
        complete = row_of(self, json_string_value(json_array_get(registered, i))) != NULL;
    }
    return complete ? WEFT_OK : out_of_memory();
}

void tally_free(tally *self)
{
    json_decref(self->operators);
    json_decref(self->findings);
}

/* ---- Counting ---- */

static weft_status count_each(tally *self, json_t *operators, const char *column)
{
    const char *op = NULL;
    json_t *unused = NULL;
    json_object_foreach(operators, op, unused)
    {
        json_t *row = row_of(self, op);
        TRY(row != NULL ? WEFT_OK : out_of_memory());
        json_integer_set(json_object_get(row, column), count_in(row, column) + 1);
    }
    return WEFT_OK;
}

/* Keeps the first reason for each operator that has a row. */
static void note_reasons(tally *self, json_t *operators, json_t *reason_for_all)
{
    const char *op = NULL;
    json_t *reason = NULL;
    json_object_foreach(operators, op, reason)
    {
        json_t *row = json_object_get(self->operators, op);
        if (json_is_null(json_object_get(row, "declined"))) {
            (void)json_object_set(row, "declined",
                                  reason_for_all != NULL ? reason_for_all : reason);
        }
    }
}

/* A refusal of bad input passes, but shows nothing of what an operator computes. */
weft_status tally_pass(tally *self, const json_t *news)
{
    json_t *ran = json_object_get(news, "ran");
    self->passed++;
    note_reasons(self, json_object_get(news, "declined"), NULL);
    TRY(count_each(self, ran, "passed"));
    return json_is_true(json_object_get(news, "compared")) ? count_each(self, ran, "compared")
                                                           : WEFT_OK;
}

weft_status tally_refusal(tally *self, const json_t *news)
{
    json_t *reason = text_to_json(weft_last_error());
    TRY(reason != NULL ? WEFT_OK : out_of_memory());
    self->declined++;
    note_reasons(self, json_object_get(news, "declined"), NULL);
    note_reasons(self, json_object_get(news, "placed"), reason);
    json_decref(reason);
    return WEFT_OK;
}

weft_status tally_finding(tally *self, const char *name, const json_t *news)
{
    if (!self->as_json) {
        printf("fail ");
        print_text(stdout, name);
        printf(": ");
        print_lines(stdout, weft_last_error(), " ");
        putchar('\n');
    }
    append_or_drop(&self->findings, json_pack("{so so}", "case", text_to_json(name), "message",
                                              text_to_json(weft_last_error())));
    TRY(self->findings != NULL ? cli_flush() : out_of_memory());
    return count_each(self, json_object_get(news, "placed"), "failed");
}

/* ---- The report ---- */

static bool is_checked(const json_t *row)
{
    return count_in(row, "passed") + count_in(row, "failed") > 0;
}

static void print_row(const char *op, const json_t *row)
{
    const char *reason = json_string_value(json_object_get(row, "declined"));
    json_int_t uncompared = count_in(row, "passed") - count_in(row, "compared");
    print_text(stdout, op);
    printf("%*s ", strlen(op) < NAME_WIDTH ? (int)(NAME_WIDTH - strlen(op)) : 0, "");
    if (!is_checked(row)) {
        printf("not checked: %s", reason != NULL ? "it declined each case: " : "no case");
        print_lines(stdout, reason != NULL ? reason : "", " ");
    } else {
        printf("%lld passed", count_in(row, "passed"));
    }
    if (uncompared > 0) {
        printf(", %lld of them with no values to compare with", uncompared);
    }
    if (count_in(row, "failed") > 0) {
        printf(", %lld failed", count_in(row, "failed"));
    }
    putchar('\n');
}

static void print_report(const tally *self)
{
    const char *op = NULL;
    json_t *row = NULL;
    size_t unchecked = 0;
    json_object_foreach(self->operators, op, row)
    {
        print_row(op, row);
        unchecked += !is_checked(row);
    }
    printf("%zu passed, %zu failed, %zu not taken", self->passed, json_array_size(self->findings),
           self->declined);
    if (self->skipped > 0) {
        printf(", %zu skipped after failures", self->skipped);
    }
    printf("; %zu of %zu operators checked\n", json_object_size(self->operators) - unchecked,
           json_object_size(self->operators));
}

weft_status tally_report(const tally *self)
{
    size_t failed = json_array_size(self->findings);
    if (self->as_json) {
        TRY(cli_print_json(json_pack(
            "{so sI sI sI sO sO}", "provider", text_to_json(self->provider), "passed",
            (json_int_t)self->passed, "not_taken", (json_int_t)self->declined, "skipped",
            (json_int_t)self->skipped, "findings", self->findings, "operators", self->operators)));
    } else {
        print_report(self);
    }
    if (failed > 0) {
        return weft_fail(WEFT_ERROR_PROVIDER, "%s failed %zu of %zu cases", self->provider, failed,
                         failed + self->passed);
    }
    if (self->passed == 0) {
        return weft_fail(WEFT_ERROR_PROVIDER,
                         "no case reached %s; name models or case folders that use its operators",
                         self->provider);
    }
    return WEFT_OK;
}
