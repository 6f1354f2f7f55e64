/*
 * The INI lines that keep the worst nodes in float32. An emulated node rounds what it reads, so a
 * node's readers are kept with it. Every list is tried on the model as it really runs.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/compare/comparison.h"
#include "tools/common/memory_stream.h"

#define KEEP_KEY EMULATION ".keep_nodes"

/* A longer list must bring the error down to this part of a shorter one's. */
#define WORTH_MORE_NODES 0.9

static bool is_emulated(const side *runner)
{
    for (size_t i = 0; i < json_array_size(runner->providers); i++) {
        if (strcmp(json_string_value(json_array_get(runner->providers, i)), EMULATION) == 0) {
            return true;
        }
    }
    return false;
}

/* ---- Names ---- */

/* Whether a byte means itself wherever it stands in a list. */
static bool is_plain(char byte)
{
    return byte > ' ' && byte < 0x7F && strchr(",;#%*\"'", byte) == NULL;
}

static bool is_plain_name(const char *name)
{
    for (const char *at = name; *at != '\0'; at++) {
        if (!is_plain(*at)) {
            return false;
        }
    }
    return *name != '\0';
}

static void print_name(FILE *list, const traced *first_output)
{
    const char *name = first_output->node;
    if (!is_plain_name(name) && (is_plain_name(first_output->name) || *name == '\0')) {
        name = first_output->name;
    }
    for (; *name != '\0'; name++) {
        (void)fprintf(list, is_plain(*name) ? "%c" : "%%%02X", (unsigned char)*name);
    }
}

/* ---- Lists ---- */

typedef enum role {
    ROUNDED,
    READER,
    EXACT /* one of the worst, or a view or copy of one */
} role;

static bool rounds(const traced *value)
{
    return strcmp(value->provider, EMULATION) == 0;
}

static void mark_readers(const trace *steps, role *roles)
{
    for (size_t i = 0; i < steps->count; i++) {
        const traced *value = steps->values[i];
        for (size_t j = 0; roles[i] == ROUNDED && j < value->source_count; j++) {
            if (value->sources[j] != NULL && roles[value->sources[j]->position] == EXACT) {
                roles[i] = rounds(value) || !value->total.is_float ? READER : EXACT;
            }
        }
    }
}

/* A node's outputs lie side by side in a trace. */
static void print_kept(FILE *list, const trace *steps, const role *roles)
{
    const traced *first_output = NULL;
    const traced *printed = NULL;
    for (size_t i = 0; i < steps->count; i++) {
        const traced *value = steps->values[i];
        if (first_output == NULL || first_output->step != value->step) {
            first_output = value;
        }
        if (roles[i] != ROUNDED && rounds(value) && printed != first_output) {
            (void)fputs(ftell(list) > 0 ? ", " : "", list);
            print_name(list, first_output);
            printed = first_output;
        }
    }
}

/* The lines will replace what the key holds, so that comes first. The caller frees `*text`. */
static weft_status list_nodes(const comparison *self, size_t worst_count, char **text)
{
    const trace *steps = &self->tested.steps;
    size_t size = 0;
    role *roles = calloc(steps->count + 1, sizeof *roles);
    FILE *list = roles != NULL ? memory_stream_open(text, &size) : NULL;
    if (list == NULL) {
        free(roles);
        return out_of_memory();
    }
    for (size_t i = 0; i < worst_count; i++) {
        roles[self->worst[i]->position] = EXACT;
    }
    mark_readers(steps, roles);
    const char *already = weft_options_text(self->tested.options, KEEP_KEY, 0);
    (void)fputs(already != NULL ? already : "", list);
    print_kept(list, steps, roles);
    free(roles);
    return fclose(list) == 0 && *text != NULL ? WEFT_OK : out_of_memory();
}

/* ---- Trials ---- */

static weft_status run_trial(const comparison *self, const char *list, side *trial, double *error)
{
    TRY(weft_options_copy(self->tested.options, &trial->options));
    TRY(weft_options_set(trial->options, KEEP_KEY, list));
    TRY(side_run(trial));
    return compare_outputs(trial, &self->reference, NULL, error);
}

static weft_status adopt(remedy *best, const char *list, size_t worst_count, double error)
{
    char *ini = NULL;
    const char *quote = strpbrk(list, ";#") != NULL ? "\"" : "";
    if (asprintf(&ini, "[provider " EMULATION "]\nkeep_nodes = %s%s%s\n", quote, list, quote) < 0) {
        return out_of_memory();
    }
    free(best->ini);
    *best = (remedy){true, ini, worst_count, error};
    return WEFT_OK;
}

static weft_status try_worst(comparison *self, size_t worst_count)
{
    const side *tested = &self->tested;
    side trial = {tested->model, NULL, tested->inputs, .converts_inputs = tested->converts_inputs};
    char *list = NULL;
    double error = 0;
    weft_status status = list_nodes(self, worst_count, &list);
    if (status == WEFT_OK) {
        status = run_trial(self, list, &trial, &error);
    }
    remedy *best = &self->keeping;
    double bound = best->ini != NULL ? best->error * WORTH_MORE_NODES : self->error;
    if (status == WEFT_OK && list != NULL && error < bound) {
        status = adopt(best, list, worst_count, error);
    }
    side_free(&trial);
    free(list);
    return status;
}

static bool is_enough(const comparison *self)
{
    const remedy *best = &self->keeping;
    return best->ini != NULL && best->error <= self->tolerance && best->error <= self->error / 2;
}

bool is_emulation_idle(const side *runner)
{
    for (size_t i = 0; i < runner->steps.count; i++) {
        if (rounds(runner->steps.values[i])) {
            return false;
        }
    }
    return is_emulated(runner);
}

weft_status find_remedy(comparison *self)
{
    self->keeping.is_sought =
        is_emulated(&self->tested) && !is_emulated(&self->reference) && self->worst_count > 0;
    size_t count = 0;
    while (self->keeping.is_sought && count < self->worst_count && !is_enough(self)) {
        count = count > 0 ? 2 * count : 1;
        count = count < self->worst_count ? count : self->worst_count;
        TRY(try_worst(self, count));
    }
    return WEFT_OK;
}
