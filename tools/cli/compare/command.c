/* weft compare */
#include <stdlib.h>

#include "tools/cli/compare/comparison.h"
#include "tools/cli/made_up_inputs.h"

/* A few roundings to bfloat16, each of which is about 0.002, stay below it. */
#define DEFAULT_TOLERANCE 0.01
#define DEFAULT_WORST 32
#define MOST_WORST 1000000

/* The reference shares the configuration, but for what would make it less than plain float32. */
static weft_status open_options(cli_arguments *arguments, comparison *self)
{
    TRY(cli_open_options(arguments, &self->tested.options));
    TRY(weft_options_copy(self->tested.options, &self->reference.options));
    weft_options *options = self->reference.options;
    const char *against = cli_value(arguments, "against");
    TRY(weft_options_set(options, "weights", "f32"));
    if (weft_options_set(options, "providers", against != NULL ? against : "cpu-blas") != WEFT_OK) {
        return cli_misuse(arguments, "--against: %s", weft_last_error());
    }
    return cli_apply_settings(arguments, "against-set", options);
}

/* Inputs are read and made up for the reference, since it has the wider types. */
static weft_status run_reference(cli_arguments *arguments, comparison *self, job *work)
{
    TRY(job_open(self->reference.model, self->reference.options, work));
    TRY(job_read_inputs(arguments, work));
    TRY(make_up_inputs(arguments, work));
    TRY(named_values_keep(&self->inputs, work->signature->inputs, work->inputs,
                          work->signature->input_count));
    return side_finish_job(&self->reference, work);
}

/* A run that fails has often gone non-finite before, and that is what the user needs to know. */
static weft_status explain_failure(comparison *self, weft_status status)
{
    char message[4096];
    (void)snprintf(message, sizeof message, "%s", weft_last_error());
    if (status == WEFT_ERROR_ARGUMENT) {
        (void)compare_nodes(self);
    }
    const traced *first = self->tested.culprit;
    if (first == NULL) {
        return weft_fail(status, "%s", message);
    }
    return weft_fail(status, "%s; before that, node \"%s\" (%s) was the first to go non-finite",
                     message, first->node[0] != '\0' ? first->node : first->name, first->op);
}

static weft_status run_both(cli_arguments *arguments, comparison *self)
{
    job work = {0};
    weft_status status = run_reference(arguments, self, &work);
    job_close(&work);
    TRY(status);
    status = side_run(&self->tested);
    if (status != WEFT_OK) {
        return explain_failure(self, status);
    }
    self->outputs = calloc(self->reference.outputs.count + 1, sizeof *self->outputs);
    if (self->outputs == NULL) {
        return out_of_memory();
    }
    return compare_outputs(&self->tested, &self->reference, self->outputs, &self->error);
}

static weft_status check(const comparison *self)
{
    const traced *culprit = self->tested.culprit;
    if (culprit != NULL && !culprit->first_fault.may_be_intended) {
        return weft_fail(WEFT_ERROR_MODEL, "\"%s\" is not finite", culprit->name);
    }
    for (size_t i = 0; i < self->reference.outputs.count; i++) {
        double error = relative_error(&self->outputs[i]);
        if (error > self->tolerance) {
            return weft_fail(WEFT_ERROR_MODEL, "output \"%s\" has error %.2e; the tolerance is %g",
                             self->reference.outputs.names[i], error, self->tolerance);
        }
    }
    return WEFT_OK;
}

static weft_status run_comparison(cli_arguments *arguments, comparison *self)
{
    int64_t most_worst = DEFAULT_WORST;
    TRY(cli_integer(arguments, "worst", 0, MOST_WORST, &most_worst));
    self->most_worst = (size_t)most_worst;
    TRY(cli_real(arguments, "tolerance", &self->tolerance));
    TRY(open_options(arguments, self));
    TRY(run_both(arguments, self));
    TRY(compare_nodes(self));
    if (is_emulation_idle(&self->tested)) {
        (void)fputs("weft: warning: " EMULATION " ran no node; it must come first among the "
                    "providers, and takes only float32 nodes that are not kept\n",
                    stderr);
    }
    TRY(share_out_error(self));
    TRY(find_remedy(self));
    if (cli_value(arguments, "json") != NULL) {
        TRY(cli_print_json(comparison_json(self)));
    } else {
        print_comparison(self);
    }
    return cli_value(arguments, "check") != NULL ? check(self) : WEFT_OK;
}

static weft_status compare(cli_arguments *arguments)
{
    const char *original = cli_value(arguments, "against-model");
    comparison self = {.tolerance = DEFAULT_TOLERANCE};
    self.tested =
        (side){cli_model(arguments), NULL, &self.inputs, .converts_inputs = original != NULL};
    self.reference = self.tested;
    self.reference.model = original != NULL ? original : self.tested.model;
    weft_status status = run_comparison(arguments, &self);
    side_free(&self.tested);
    side_free(&self.reference);
    named_values_free(&self.inputs);
    free(self.outputs);
    free((void *)self.worst);
    free(self.keeping.ini);
    return status;
}

static const cli_flag flags[] = {
    {"against", "A,B", "the reference's providers (default: cpu-blas)", NULL},
    {"against-model", "FILE", "the reference's model, such as the float32 original", NULL},
    {"against-set", "KEY=VALUE", "as --set, for the reference alone; may be repeated", NULL},
    JOB_INPUT_FLAG,
    MADE_UP_INPUT_FLAGS,
    {"tolerance", "X", "the relative error over which a value has diverged (default: 0.01)", NULL},
    {"worst", "N", "the most nodes to list and to try in float32 (default: 32)", NULL},
    {"check", NULL, "fail if an output diverges or a node goes non-finite", NULL},
    {"json", NULL, "print JSON", NULL},
    {0},
};

const cli_command cli_compare_command = {
    .name = "compare",
    .usage = "MODEL [--providers A] [--against B] [OPTIONS]",
    .summary = "find the nodes at which a model loses precision",
    .description =
        "Runs the model as configured and as a reference, and prints the error node by\n"
        "node, the first node to diverge and the first to go non-finite. The reference\n"
        "has the same settings, but plain cpu-blas and float32 weights. For an emulated\n"
        "model it also prints INI lines that keep the worst nodes in float32. Inputs that\n"
        "are not given are made up, as for \"weft bench\".\n\n"
        "  weft compare m.onnx --providers bf16-emulation,cpu-blas --input x=x.npy\n"
        "  weft compare m.onnx --set weights=int8\n"
        "  weft compare half.onnx --against-model m.onnx\n",
    .scope = CLI_SESSION,
    .flags = flags,
    .run = compare,
};
