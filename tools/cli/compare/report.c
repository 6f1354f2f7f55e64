/* A comparison as text and as JSON. */
#include <math.h>
#include <string.h>

#include "tools/cli/compare/comparison.h"

#define WORST_PRINTED 10

/* ---- Text ---- */

static void print_node(const traced *value)
{
    print_text(stdout, value->op);
    if (value->node[0] != '\0') {
        printf(" \"");
        print_text(stdout, value->node);
        putchar('"');
    }
    printf(" -> ");
    print_text(stdout, value->name);
}

static void print_errors(const difference *sum)
{
    printf("%10.2e %10.2e", relative_error(sum), sum->is_unbounded ? INFINITY : sum->largest);
}

/* The nodes of a body are indented, and come before the If or Loop that holds them. */
static void print_row(const traced *value)
{
    print_errors(&value->total);
    printf(" %10.2e %6.1f%%  %*s", relative_error(&value->added), 100 * value->share,
           2 * value->depth, "");
    print_node(value);
    if (value->runs > 1) {
        printf("  (%zu runs)", value->runs);
    }
    putchar('\n');
}

static void print_heading(const char *title)
{
    printf("\n%s\n%10s %10s %10s %7s  %s\n", title, "error", "largest", "added", "share", "node");
}

/* Shape arithmetic is much of a graph, and of no interest while it is right. */
static void print_nodes(const trace *steps)
{
    print_heading("Nodes, in running order");
    size_t unmatched = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const traced *value = steps->values[i];
        unmatched += value->place_count > 0 && value->total.pairs == 0;
        if (value->total.pairs > 0 &&
            (value->total.is_float || relative_error(&value->total) > 0)) {
            print_row(value);
        }
    }
    if (unmatched > 0) {
        printf("The reference did not compute %zu more.\n", unmatched);
    }
}

/* Fused nodes round less often, and their kernels may be wrong where the plain ones are not. */
static void print_effect_of_fusion(const comparison *self)
{
    double fused = 0;
    for (size_t i = 0; i < self->reference.outputs.count; i++) {
        fused = fmax(fused, relative_error(&self->outputs[i]));
    }
    double apart = 0;
    for (size_t i = 0; i < self->tested.steps.count; i++) {
        const traced *value = self->tested.steps.values[i];
        apart = value->is_output ? fmax(apart, relative_error(&value->total)) : apart;
    }
    if (fmax(fused, apart) > self->tolerance && fmax(fused, apart) > 2 * fmin(fused, apart)) {
        printf("That is as the model really runs, with nodes fused. One by one they give up to "
               "%.2e.\n",
               apart);
    }
}

static void print_outputs(const comparison *self)
{
    printf("\nOutputs\n%10s %10s  %s\n", "error", "largest", "name");
    for (size_t i = 0; i < self->reference.outputs.count; i++) {
        print_errors(&self->outputs[i]);
        printf("  ");
        print_text(stdout, self->reference.outputs.names[i]);
        putchar('\n');
    }
}

static void print_sighting(const sighting *seen)
{
    print_node(seen->value);
    if (seen->value->runs > 1) {
        printf(", in run %zu of %zu", seen->run, seen->value->runs);
    }
}

static void print_fault(const char *title, const traced *culprit)
{
    const fault *first = &culprit->first_fault;
    printf("%s: ", title);
    print_sighting(&(sighting){culprit, first->run});
    printf(": %zu infinite and %zu NaN of %zu%s\n", first->infinities, first->nans, first->count,
           first->may_be_intended ? "; that may be intended, and reaches no output" : "");
}

static void print_findings(const comparison *self)
{
    if (self->divergence.value != NULL) {
        printf("\nFirst to diverge: ");
        print_sighting(&self->divergence);
        printf(": error %.2e, tolerance %g\n", self->divergence_error, self->tolerance);
    } else {
        printf("\nNo node's error is over the tolerance of %g.\n", self->tolerance);
    }
    if (self->tested.culprit != NULL) {
        print_fault("First to go non-finite", self->tested.culprit);
    } else {
        printf("No node overflows or makes a NaN.\n");
    }
    if (self->reference.culprit != NULL) {
        print_fault("In the reference, first to go non-finite", self->reference.culprit);
    }
}

/* The sentence is a comment, so that it can be pasted with the lines. */
static void print_remedy(const comparison *self)
{
    const remedy *best = &self->keeping;
    if (best->ini != NULL) {
        printf("\n; Keeping %zu of the worst, with readers, lowers the outputs' error from %.2e to "
               "%.2e\n%s",
               best->worst_count, self->error, best->error, best->ini);
    } else if (best->is_sought) {
        printf("\nKeeping up to %zu of the worst in float32 does not lower the outputs' error.\n",
               self->worst_count);
    }
}

static void print_side(const char *title, const side *runner)
{
    printf("%-11s", title);
    print_text(stdout, runner->model != NULL ? runner->model
                                             : weft_options_text(runner->options, "model", 0));
    for (size_t i = 0; i < json_array_size(runner->providers); i++) {
        printf("%s%s", i > 0 ? "," : " on ",
               json_string_value(json_array_get(runner->providers, i)));
    }
    const char *weights = weft_options_text(runner->options, "weights", 0);
    if (strcmp(weights, "f32") != 0) {
        printf(" with %s weights", weights);
    }
    putchar('\n');
}

void print_comparison(const comparison *self)
{
    print_side("Tested", &self->tested);
    print_side("Reference", &self->reference);
    print_nodes(&self->tested.steps);
    print_outputs(self);
    print_effect_of_fusion(self);
    if (self->worst_count > 0) {
        print_heading("Worst nodes");
    }
    for (size_t i = 0; i < self->worst_count && i < WORST_PRINTED; i++) {
        print_row(self->worst[i]);
    }
    print_findings(self);
    print_remedy(self);
}

/* ---- JSON ---- */

/* JSON has no infinity. */
static json_t *error_json(double error)
{
    return isfinite(error) ? json_real(error) : json_null();
}

static json_t *errors_json(const difference *sum)
{
    return json_pack("{so so}", "error", error_json(relative_error(sum)), "largest",
                     error_json(sum->is_unbounded ? INFINITY : sum->largest));
}

/* Takes both over. */
static json_t *joined(json_t *fields, json_t *more)
{
    if (json_object_update_new(fields, more) != 0) {
        json_decref(fields);
        return NULL;
    }
    return fields;
}

static json_t *node_json(const traced *value)
{
    return json_pack("{so so so}", "node", text_to_json(value->node), "op", text_to_json(value->op),
                     "output", text_to_json(value->name));
}

static json_t *rows_json(traced *const *values, size_t count)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        const traced *value = values[i];
        if (value->total.pairs > 0) {
            json_t *more =
                json_pack("{so sf so si sI}", "added", error_json(relative_error(&value->added)),
                          "share", value->share, "provider", text_to_json(value->provider), "depth",
                          (int)value->depth, "runs", (json_int_t)value->runs);
            append_or_drop(&rows,
                           joined(joined(node_json(value), errors_json(&value->total)), more));
        }
    }
    return rows;
}

/* Takes `more` over. */
static json_t *sighting_json(const sighting *seen, json_t *more)
{
    if (seen->value == NULL) {
        json_decref(more);
        return json_null();
    }
    json_t *run = json_pack("{sI}", "run", (json_int_t)seen->run);
    return joined(joined(node_json(seen->value), run), more);
}

static json_t *fault_json(const traced *culprit)
{
    if (culprit == NULL) {
        return json_null();
    }
    const fault *first = &culprit->first_fault;
    return sighting_json(&(sighting){culprit, first->run},
                         json_pack("{sI sI sb}", "infinities", (json_int_t)first->infinities,
                                   "nans", (json_int_t)first->nans, "may_be_intended",
                                   first->may_be_intended));
}

static json_t *remedy_json(const remedy *best)
{
    if (best->ini == NULL) {
        return json_null();
    }
    return json_pack("{so so}", "ini", text_to_json(best->ini), "error", error_json(best->error));
}

json_t *comparison_json(const comparison *self)
{
    json_t *outputs = json_array();
    for (size_t i = 0; i < self->reference.outputs.count; i++) {
        json_t *name = json_pack("{so}", "name", text_to_json(self->reference.outputs.names[i]));
        append_or_drop(&outputs, joined(name, errors_json(&self->outputs[i])));
    }
    json_t *divergence = json_pack("{so}", "error", error_json(self->divergence_error));
    /* clang-format off */
    return json_pack("{sO sO sf so so so so so so so so}",
                     "providers", self->tested.providers,
                     "against", self->reference.providers,
                     "tolerance", self->tolerance,
                     "nodes", rows_json(self->tested.steps.values, self->tested.steps.count),
                     "outputs", outputs,
                     "error", error_json(self->error),
                     "worst", rows_json(self->worst, self->worst_count),
                     "first_divergence", sighting_json(&self->divergence, divergence),
                     "first_non_finite", fault_json(self->tested.culprit),
                     "reference_non_finite", fault_json(self->reference.culprit),
                     "keep", remedy_json(&self->keeping));
    /* clang-format on */
}
