#include "tools/cli/check/placed.h"

#include <stdlib.h>
#include <string.h>

static bool is_operator(const weft_node_info *node, const char *domain, const char *op)
{
    return strcmp(node->domain, domain) == 0 && strcmp(node->op, op) == 0;
}

static bool draws_numbers(const weft_node_info *node)
{
    return (node->domain[0] == '\0' && strncmp(node->op, "Random", strlen("Random")) == 0) ||
           is_operator(node, "", "Bernoulli") || is_operator(node, "", "Multinomial") ||
           (is_operator(node, "", "Dropout") && node->input_count > 2);
}

weft_status placed_open(const char *path, const weft_options *options, const char *provider,
                        placed_model *model)
{
    *model = (placed_model){.provider = provider, .has_run = json_object()};
    if (model->has_run == NULL) {
        return out_of_memory();
    }
    weft_report *stored = NULL;
    TRY(weft_inspect(path, options, WEFT_STAGE_STORED, &stored));
    for (size_t i = 0; i < stored->node_count; i++) {
        model->is_random |= draws_numbers(stored->nodes[i]);
        model->names_dense |= is_operator(stored->nodes[i], "weft", "Dense");
    }
    weft_report_free(stored);
    return weft_inspect(path, options, WEFT_STAGE_PLACED, &model->report);
}

void placed_free(placed_model *model)
{
    weft_report_free(model->report);
    json_decref(model->has_run);
}

static const char *first_name(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i][0] != '\0') {
            return names[i];
        }
    }
    return "";
}

/* A node that cannot be noted is not counted as checked. */
void placed_observe(void *model, const weft_event *event)
{
    placed_model *self = model;
    if (strcmp(event->provider, self->provider) == 0) {
        (void)json_object_set_new_nocheck(
            self->has_run, first_name(event->outputs, event->output_count), json_true());
    }
}

static bool is_in(const weft_node_info *node, const char *branch)
{
    return node->branch != NULL && strcmp(node->branch, branch) == 0;
}

/*
 * The links of a chain do not reach their own kernels, and a Dense that the core has added reaches
 * its kernel only if the view turns out to have gaps.
 */
static bool reaches_provider(const placed_model *model, const weft_node_info *node)
{
    return node->provider != NULL && strcmp(node->provider, model->provider) == 0 &&
           !is_in(node, "chain") && !is_operator(node, "weft", "Partition") &&
           (model->names_dense || !is_operator(node, "weft", "Dense"));
}

static bool has_run(const placed_model *model, const weft_node_info *node)
{
    node = is_in(node, "partition") ? model->report->nodes[node->parent] : node;
    return json_object_get(model->has_run, first_name(node->outputs, node->output_count)) != NULL;
}

/* Takes over `value`. On failure it releases the object and sets NULL. */
static void set_operator(json_t **object, const weft_node_info *node, json_t *value)
{
    char *name = NULL;
    bool named =
        asprintf(&name, "%s%s%s", node->domain, node->domain[0] ? "::" : "", node->op) >= 0;
    json_t *key = named ? text_to_json(name) : NULL;
    if (json_object_set_new(*object, json_string_value(key), value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
    json_decref(key);
    free(named ? name : NULL);
}

json_t *placed_operators(const placed_model *model, bool only_run)
{
    json_t *operators = json_object();
    for (size_t i = 0; i < model->report->node_count; i++) {
        const weft_node_info *node = model->report->nodes[i];
        if (reaches_provider(model, node) && (!only_run || has_run(model, node))) {
            set_operator(&operators, node, json_true());
        }
    }
    return operators;
}

/* The provider is first in the list, so a reason of its own is the first line. */
json_t *declined_operators(const placed_model *model)
{
    json_t *operators = json_object();
    size_t length = strlen(model->provider);
    for (size_t i = 0; i < model->report->node_count; i++) {
        const weft_node_info *node = model->report->nodes[i];
        if (node->declined != NULL && strncmp(node->declined, model->provider, length) == 0 &&
            node->declined[length] == ':') {
            const char *start = node->declined + length + strlen(": ");
            char *reason = strndup(start, strcspn(start, "\n"));
            set_operator(&operators, node, reason != NULL ? text_to_json(reason) : NULL);
            free(reason);
        }
    }
    return operators;
}
