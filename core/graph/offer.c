/* Whether a provider, or the core, takes a node. */
#include "core/graph/place.h"

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/widen.h"
#include "core/plugin/host.h"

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

static const char *offer_as_it_is(provider *candidate, weft_node *node, placement *where)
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

/* ---- Wrappers ---- */

placement next_runner(const provider *wrapper, weft_node *node)
{
    placement unwrappable = {0};
    for (provider *next = wrapper->next; next != NULL; next = next->next) {
        placement where = {0};
        if (offer_node(next, node, &where) != NULL) {
            continue;
        }
        if (is_wrappable(&where)) {
            return where;
        }
        unwrappable = unwrappable.owner != NULL ? unwrappable : where;
    }
    return unwrappable;
}

/* It also takes a node that it cannot wrap, so that this is an error and not a run without it. */
static const char *offer_to_wrapper(provider *candidate, weft_node *node, placement *where)
{
    const weft_kernel *own = &candidate->module->wrapper_kernel;
    placement next = next_runner(candidate, node);
    if (next.owner == NULL) {
        return "no later provider takes it";
    }
    const char *reason = ask(own->supports, candidate, node, own->data);
    if (reason == NULL) {
        *where = (placement){.owner = candidate,
                             .kernel = next.kernel != NULL ? next.kernel : own,
                             .wrapped = next.wrapped != NULL ? next.wrapped : next.owner};
    }
    return reason;
}

/* ---- Half precision ---- */

static const char no_casts[] = "it cannot be cast to float32 and back";

static const char *decline_for_memory(provider *candidate)
{
    candidate->lacked_memory = true;
    return "out of memory";
}

static bool takes_cast(model *scratch, provider *candidate, weft_type from, weft_type to)
{
    value input = {.name = "", .type = from};
    value output = {.name = "", .type = to};
    weft_node *cast = build_cast(scratch, &input, &output);
    placement where = {0};
    return (cast != NULL ? offer_as_it_is(candidate, cast, &where)
                         : decline_for_memory(candidate)) == NULL;
}

static const char *offer_wide_form(model *scratch, provider *candidate, provider *caster,
                                   const weft_node *node, placement *where)
{
    weft_type half = widenable_type(node);
    if (!takes_cast(scratch, caster, half, WEFT_FLOAT32) ||
        !takes_cast(scratch, caster, WEFT_FLOAT32, half)) {
        return no_casts;
    }
    weft_node *wide = wide_form(scratch, node);
    const char *reason =
        wide != NULL ? offer_as_it_is(candidate, wide, where) : decline_for_memory(candidate);
    where->caster = reason == NULL ? caster : NULL;
    return reason;
}

const char *offer_widened(provider *candidate, provider *caster, const weft_node *node,
                          placement *where)
{
    model *scratch = memory_new(1, sizeof *scratch);
    const char *reason = scratch != NULL ? offer_wide_form(scratch, candidate, caster, node, where)
                                         : decline_for_memory(candidate);
    model_free(scratch);
    return reason;
}

const char *offer_node(provider *candidate, weft_node *node, placement *where)
{
    const char *reason = offer_as_it_is(candidate, node, where);
    if (reason != NULL && provider_is_wrapper(candidate)) {
        return offer_to_wrapper(candidate, node, where);
    }
    if (reason != NULL && widenable_type(node) != WEFT_UNDEFINED) {
        reason = offer_widened(candidate, candidate, node, where);
        return reason == no_casts ? offer_as_it_is(candidate, node, where) : reason;
    }
    return reason;
}

/* ---- The core ---- */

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

const char *offer_to_builtin(const builtin *row, const weft_node *node)
{
    const char *reason =
        check_counts(node, row->required_inputs, row->max_inputs, row->max_outputs);
    if (reason == NULL) {
        reason = check_containers(node, row);
    }
    return reason == NULL && row->supports != NULL ? row->supports(node) : reason;
}
