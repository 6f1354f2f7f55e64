#include "core/graph/place.h"

#include "core/base/error.h"
#include "core/graph/compile.h"
#include "core/graph/uses.h"
#include "core/plugin/host.h"

/* ---- Offering a node ---- */

/* What a kernel or builtin is promised about its arguments. */
static const char *check_counts(const weft_node *node, uint32_t required_inputs,
                                uint32_t max_inputs, uint32_t max_outputs)
{
    if (max_inputs > 0 && node->input_count > max_inputs) {
        return host_reason("it has %zu inputs, but the most is %u", node->input_count, max_inputs);
    }
    if (max_outputs > 0 && node->output_count > max_outputs) {
        return host_reason("it has %zu outputs, but the most is %u", node->output_count,
                           max_outputs);
    }
    size_t required = required_inputs;
    if (max_inputs == 0 && node->input_count > required) {
        required = node->input_count;
    }
    for (size_t i = 0; i < required; i++) {
        if (node_input(node, i) == NULL) {
            return host_reason("input %zu is missing", i);
        }
    }
    bool has_first = node->output_count > 0 && (max_outputs > 1 || node->outputs[0] != NULL);
    return has_first ? NULL : "output 0 is missing";
}

/* Providers are only offered tensors, and only of types that a run can hold. */
static const char *check_types(const provider *candidate, value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] != NULL && !is_plain_tensor(values[i])) {
            return host_reason("\"%s\" is not a tensor", values[i]->name);
        }
        if (values[i] != NULL && weft_type_size(values[i]->type) == 0) {
            return host_reason("tensors of type %s are not supported",
                               weft_type_name(values[i]->type));
        }
        if (values[i] != NULL && values[i]->type == WEFT_STRING && provider_is_device(candidate)) {
            return "strings stay on the host";
        }
    }
    return NULL;
}

static const char *ask(const char *(*supports)(const weft_setup *), const provider *candidate,
                       weft_node *node, const void *data)
{
    const char *reason = check_types(candidate, node->inputs, node->input_count);
    if (reason == NULL && node->domain[0] == '\0') {
        reason = check_types(candidate, node->outputs, node->output_count);
    }
    weft_setup setup = {sizeof setup, node, candidate->instance, data, NULL};
    return reason != NULL || supports == NULL ? reason : supports(&setup);
}

static bool covers_opset(const weft_kernel *kernel, int32_t opset)
{
    return opset >= kernel->first_opset && (kernel->last_opset == 0 || opset <= kernel->last_opset);
}

const char *offer_node(provider *candidate, weft_node *node, placement *where)
{
    const plugin *module = candidate->module;
    size_t count = 0;
    const weft_kernel *kernels = plugin_kernels(module, node->domain, node->op, &count);
    const char *reason = count > 0 ? "no kernel for this opset" : "no kernel";
    for (size_t i = 0; i < count; i++) {
        const weft_kernel *kernel = &kernels[i];
        if (!covers_opset(kernel, node->opset)) {
            continue;
        }
        reason =
            check_counts(node, kernel->required_inputs, kernel->max_inputs, kernel->max_outputs);
        if (reason == NULL) {
            reason = ask(kernel->supports, candidate, node, kernel->data);
        }
        if (reason == NULL) {
            *where = (placement){.owner = candidate, .kernel = kernel};
            return NULL;
        }
    }
    if (module->compiler.claims == NULL || node->output_count == 0) {
        return reason;
    }
    reason = ask(module->compiler.claims, candidate, node, module->partition_kernel.data);
    if (reason == NULL) {
        *where = (placement){.owner = candidate, .claimed = true};
    }
    return reason;
}

static void note_reason(message_text *declined, const char *runner, const char *reason)
{
    if (declined != NULL) {
        text_append(declined, "%s%s: %s", declined->length > 0 ? "\n" : "", runner, reason);
    }
}

static const char *check_containers(const weft_node *node, const builtin *row)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const value *input = node->inputs[i];
        builtin_takes takes = i == 0 ? row->takes : TAKES_TENSOR;
        if (input == NULL || takes == TAKES_ANYTHING ||
            (row->kind == BUILTIN_LOOP && builtin_leaves_in_place(row, i))) {
            continue;
        }
        if (takes == TAKES_SEQUENCE ? !input->is_sequence : !is_plain_tensor(input)) {
            return host_reason("\"%s\" is not a %s", input->name,
                               takes == TAKES_SEQUENCE ? "sequence" : "tensor");
        }
    }
    return NULL;
}

static bool offer_to_core(const weft_node *node, placement *where, message_text *declined)
{
    const builtin *row = builtin_find(node);
    if (row == NULL) {
        return false;
    }
    const char *reason =
        check_counts(node, row->required_inputs, row->max_inputs, row->max_outputs);
    if (reason == NULL) {
        reason = check_containers(node, row);
    }
    if (reason == NULL && row->supports != NULL) {
        reason = row->supports(node);
    }
    if (reason != NULL) {
        note_reason(declined, "core", reason);
        return false;
    }
    *where = (placement){.builtin = row};
    return true;
}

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

placement choose_runner(const provider_list *providers, weft_node *node, message_text *declined)
{
    placement where = {0};
    if (is_shape_arithmetic(node) && offer_in_order(providers, node, true, &where, declined)) {
        return where;
    }
    if (declined != NULL) {
        declined->length = 0;
    }
    offer_in_order(providers, node, false, &where, declined);
    return where;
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
    return WEFT_OK;
}

weft_status place_graph(compiler *job, graph *scope)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        TRY(node->placement == NULL ? place_node(job, node) : WEFT_OK); /* a chain has its place */
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                TRY(place_graph(job, node_subgraph(node, i)));
            }
        }
    }
    return WEFT_OK;
}
