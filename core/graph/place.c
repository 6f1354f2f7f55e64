#include "core/graph/place.h"

#include "core/base/error.h"
#include "core/graph/compile.h"
#include "core/graph/uses.h"
#include "core/graph/widen.h"

/* ---- Shape arithmetic ---- */

static bool is_shape_like(const value *input)
{
    if (input == NULL || input->weights == NULL) {
        return input == NULL || input->shape_like;
    }
    return input->weights->tensor.count <= 2 * (size_t)WEFT_MAX_RANK;
}

static bool is_shape_arithmetic(const weft_node *node)
{
    static const char *const ops[] = {
        "Add",   "And",    "Cast",    "Ceil", "Concat",     "Div",     "Equal",
        "Floor", "Gather", "Greater", "Less", "Max",        "Min",     "Mod",
        "Mul",   "Neg",    "Not",     "Or",   "ReduceProd", "Reshape", "Slice",
        "Split", "Sqrt",   "Squeeze", "Sub",  "Unsqueeze",  "Where",   "Identity"};
    if (node_is(node, "Shape") || node_is(node, "Size")) {
        return true;
    }
    bool from_shape = false;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!is_shape_like(node->inputs[i])) {
            return false;
        }
        from_shape |= node->inputs[i] != NULL && node->inputs[i]->shape_like;
    }
    for (size_t i = 0; from_shape && i < COUNT_OF(ops); i++) {
        if (node_is(node, ops[i])) {
            return true;
        }
    }
    return false;
}

/* ---- Choosing ---- */

static void note_reason(message_text *declined, const char *runner, const char *reason)
{
    if (declined != NULL) {
        text_append(declined, "%s%s: %s", declined->length > 0 ? "\n" : "", runner, reason);
    }
}

static bool offer_to_core(const weft_node *node, placement *where, message_text *declined)
{
    const builtin *row = builtin_find(node);
    if (row == NULL && node->refusal == NULL) {
        return false;
    }
    const char *reason = node->refusal != NULL ? node->refusal : offer_to_builtin(row, node);
    if (reason != NULL) {
        note_reason(declined, "core", reason);
        return false;
    }
    *where = (placement){.builtin = row};
    return true;
}

static bool knows_operator(const provider *candidate, const weft_node *node)
{
    size_t count = 0;
    plugin_kernels(candidate->module, node->domain, node->op, &count);
    return count > 0 || candidate->module->compiler.claims != NULL;
}

static bool offer_in_order(const provider_list *providers, weft_node *node, bool host_only,
                           placement *where, message_text *declined)
{
    bool core_op = builtin_find(node) != NULL;
    for (size_t i = 0; i < providers->count; i++) {
        provider *candidate = providers->items[i];
        if (core_op && (node_has_subgraphs(node) || !knows_operator(candidate, node))) {
            continue; /* nobody is expected to, so that is no news */
        }
        const char *reason = NULL;
        if (node_has_subgraphs(node)) {
            reason = "only the core runs subgraphs";
        } else if (host_only && provider_is_device(candidate)) {
            reason = "shape arithmetic stays on the host";
        } else if (host_only && provider_is_wrapper(candidate)) {
            reason = "shape arithmetic stays exact";
        } else {
            reason = offer_node(candidate, node, where);
        }
        if (reason == NULL) {
            return true;
        }
        note_reason(declined, candidate->module->name, reason);
    }
    return offer_to_core(node, where, declined);
}

/* For a half-precision node that only a provider with no Cast of its own has a kernel for. */
static placement borrow_casts(const provider_list *providers, const weft_node *node)
{
    placement where = {0};
    for (size_t i = 0; i < providers->count; i++) {
        for (size_t j = 0; j < providers->count; j++) {
            if (j != i &&
                offer_widened(providers->items[i], providers->items[j], node, &where) == NULL) {
                return where;
            }
        }
    }
    return where;
}

placement choose_runner(const provider_list *providers, weft_node *node, message_text *declined)
{
    placement where = {0};
    if (is_shape_arithmetic(node) && offer_in_order(providers, node, true, &where, declined)) {
        return where;
    }
    if (declined != NULL) {
        declined->length = 0;
    }
    if (offer_in_order(providers, node, false, &where, declined) ||
        widenable_type(node) == WEFT_UNDEFINED) {
        return where;
    }
    return borrow_casts(providers, node);
}

bool node_is_registered(const provider_list *providers, const weft_node *node)
{
    bool found = builtin_find(node) != NULL;
    for (size_t i = 0; i < providers->count && !found; i++) {
        found = knows_operator(providers->items[i], node);
    }
    return found;
}

const char *placement_runner(const placement *where)
{
    if (where->kernel != NULL || where->claimed) {
        return where->owner->module->name;
    }
    return where->builtin != NULL ? "core" : NULL;
}

static weft_status place_node(compiler *job, weft_node *node)
{
    region *memory = &job->source->memory;
    message_text declined;
    declined.length = 0;
    placement where = choose_runner(&job->providers, node, &declined);
    if (declined.length > 0) {
        where.declined = region_text(memory, declined.text);
    }
    node->placement = region_copy(memory, &where, 1, sizeof where);
    if (node->placement == NULL || (declined.length > 0 && where.declined == NULL)) {
        return OUT_OF_MEMORY;
    }
    bool shape_like = is_shape_arithmetic(node);
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            node->outputs[i]->shape_like = shape_like;
        }
    }
    return where.caster != NULL ? widen_node(job->source, node) : WEFT_OK;
}

weft_status place_graph(compiler *job, graph *scope)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        TRY(node->placement == NULL ? place_node(job, node) : WEFT_OK); /* some nodes come placed */
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(place_graph(job, node_subgraph(node, i)));
            }
        }
    }
    return WEFT_OK;
}
