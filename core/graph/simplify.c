#include "core/graph/simplify.h"

#include <string.h>

#include "core/base/error.h"
#include "core/graph/fusions/quantized.h"
#include "core/graph/lower/lower.h"
#include "core/graph/match.h"
#include "core/graph/uses.h"
#include "core/runtime/builtin.h"

typedef struct simplifier {
    compiler *job;
    bool optimize;
    table seen; /* constants and nodes, by digest */
} simplifier;

static weft_status simplify_graph(simplifier *self, graph *scope);

bool node_is_random(const weft_node *node)
{
    return (node->domain[0] == '\0' && strncmp(node->op, "Random", strlen("Random")) == 0) ||
           node_is(node, "Bernoulli") || node_is(node, "Multinomial") || node_is(node, "Dropout");
}

bool node_is_deterministic(const weft_node *node)
{
    if (node->domain[0] != '\0') {
        return strcmp(node->domain, WEFT_DOMAIN) == 0;
    }
    return !node_is_random(node);
}

/* Whether it may be merged with its equal, or folded. */
static bool node_is_pure(const weft_node *node)
{
    return node->domain[0] == '\0' && !node_has_subgraphs(node) && node_is_deterministic(node);
}

static weft_status update_reads(simplifier *self, value **reads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (reads[i] != NULL) {
            follow_replacement(&reads[i]);
            TRY(self->optimize ? merge_constant(self->job, &self->seen, &reads[i]) : WEFT_OK);
        }
    }
    return WEFT_OK;
}

static bool changes_nothing(const weft_node *node)
{
    if (node->input_count != 1 || node->output_count != 1) {
        return false;
    }
    if (!is_plain_tensor(node->inputs[0])) {
        return node_is(node, "Identity");
    }
    if (node_is(node, "Cast")) {
        weft_type type = node->inputs[0]->type;
        return type != WEFT_UNDEFINED && node_int(node, "to", WEFT_UNDEFINED) == type;
    }
    return node_is(node, "Identity");
}

/* The branch that an If always takes, or NULL. */
static graph *settled_branch(const weft_node *node)
{
    const constant *condition = node_is(node, "If") ? node->inputs[0]->weights : NULL;
    if (condition == NULL || condition->tensor.count != 1) {
        return NULL;
    }
    const uint8_t *holds = constant_elements(condition);
    const char *name = *holds ? "then_branch" : "else_branch";
    return node_attribute(node, name, ATTRIBUTE_GRAPH)->body;
}

/* Puts the nodes of a branch in the place of their If, where the walk meets them next. */
static void inline_branch(weft_node *node, graph *branch, weft_node **next)
{
    *next = graph_inline(branch, node);
    for (size_t i = 0; i < node->output_count; i++) {
        follow_replacement(&branch->outputs[i]);
        value_replace(node->outputs[i], branch->outputs[i]);
    }
    node_delete(node);
}

static bool asks_for_what_is_present(const weft_node *node)
{
    return node_is(node, "OptionalHasElement") && node->input_count == 1 &&
           node->output_count == 1 && is_surely_present(node->inputs[0]);
}

static bool gives_tensors(const weft_node *node)
{
    return node->output_count == 0 || node->outputs[0] == NULL || is_plain_tensor(node->outputs[0]);
}

static weft_status reduce_node(simplifier *self, weft_node *node)
{
    if (changes_nothing(node)) {
        value_replace(node->outputs[0], node->inputs[0]);
        node_delete(node);
        return WEFT_OK;
    }
    if (asks_for_what_is_present(node)) {
        return fold_to_true(self->job, node);
    }
    simplify_gather(node);
    if (!node_is_pure(node)) {
        return WEFT_OK;
    }
    bool merged = false;
    TRY(merge_node(self->job, &self->seen, node, &merged));
    bool waits = merged || (node->output_count == 1 && is_coded_matrix(node->outputs[0]));
    return waits || !gives_tensors(node) ? WEFT_OK : fold_node(self->job, node);
}

/* These brought types of 16 and 4 bits before the standard had them, and mean the same. */
static void standardize(weft_node *node)
{
    if (node_has_operator(node, MICROSOFT_DOMAIN ".QuantizeLinear") ||
        node_has_operator(node, MICROSOFT_DOMAIN ".DequantizeLinear")) {
        node->domain = "";
        node->opset = 21;
    }
}

/* Sets `*next` to the node to look at after this one. */
static weft_status simplify_node(simplifier *self, weft_node *node, weft_node **next)
{
    standardize(node);
    TRY(update_reads(self, node->inputs, node->input_count));
    TRY(node_is(node, "Scan") ? lower_scan(self->job, node) : WEFT_OK);
    *next = node->next;
    TRY(node_is(node, "SequenceMap") ? lower_sequence_map(self->job, node) : WEFT_OK);
    TRY(infer_body_inputs(self->job, node));
    if (self->optimize) {
        simplify_carried(node);
    }

    graph *settled = self->optimize ? settled_branch(node) : NULL;
    if (settled != NULL) {
        inline_branch(node, settled, next);
        return WEFT_OK;
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (node_subgraph(node, i) != NULL) {
            TRY(simplify_graph(self, node_subgraph(node, i)));
        }
    }
    TRY(infer_types(self->job, node));
    bool is_gone = false;
    TRY(lower_node(self->job, node, next, &is_gone));
    return self->optimize && !is_gone ? reduce_node(self, node) : WEFT_OK;
}

static weft_status simplify_graph(simplifier *self, graph *scope)
{
    weft_node *next = NULL;
    for (weft_node *node = scope->first; node != NULL; node = next) {
        weft_status status = simplify_node(self, node, &next);
        if (status != WEFT_OK) {
            return error_context(status, "%s", node_label(node).text);
        }
    }
    return update_reads(self, scope->outputs, scope->output_count);
}

weft_status fold_remaining(compiler *job, graph *scope)
{
    weft_node *next = NULL;
    for (weft_node *node = scope->first; node != NULL; node = next) {
        next = node->next;
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(fold_remaining(job, node_subgraph(node, i)));
            }
        }
        TRY(node_is_pure(node) && gives_tensors(node) ? fold_node(job, node) : WEFT_OK);
    }
    return WEFT_OK;
}

weft_status simplify(compiler *job, bool optimize)
{
    simplifier self = {.job = job, .optimize = optimize};
    weft_status status = simplify_graph(&self, job->source->top);
    table_free(&self.seen);
    return status;
}
