/* The host table's entries through which a wrapper reaches the next provider's kernel. */
#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/origin.h"
#include "core/graph/place.h"
#include "core/plugin/host.h"
#include "core/runtime/execute.h"
#include "core/runtime/prepare.h"

struct weft_next {
    const weft_kernel *kernel;
    weft_call call; /* the parts that never change */
};

static bool is_wrapping(const weft_node *node)
{
    return node->setup != NULL && node->setup->changes != NULL;
}

static weft_status check_wrapping(const weft_node *node, const char *function)
{
    if (!is_wrapping(node)) {
        return weft_fail(WEFT_ERROR_PROVIDER, "%s() was called outside a wrapper's prepare",
                         function);
    }
    return WEFT_OK;
}

/* ---- Preparing ---- */

static const weft_kernel *next_kernel(weft_node *node)
{
    return is_wrapping(node) ? node->placement->kernel : NULL;
}

static weft_origin input_origin(const weft_node *node, size_t index)
{
    const value *input = node_input(node, index);
    if (input == NULL || !is_wrapping(node)) {
        return WEFT_FROM_ELSEWHERE;
    }
    if (viewed_value(input)->weights != NULL) {
        return WEFT_FROM_CONSTANT;
    }
    return computed_by(input) == node->setup->owner ? WEFT_FROM_THIS_PROVIDER : WEFT_FROM_ELSEWHERE;
}

static weft_status change_constant(weft_node *node, size_t index, weft_change_fn *change,
                                   weft_type exact_in)
{
    TRY(check_wrapping(node, __func__));
    const value *input = node_input(node, index);
    if (input == NULL || input->weights == NULL || input->type == WEFT_STRING || change == NULL) {
        return weft_fail(WEFT_ERROR_PROVIDER, "input %zu is no constant that can be changed",
                         index);
    }
    value *changed = value_derive(node->setup->changes, input, input->type);
    if (changed == NULL) {
        return OUT_OF_MEMORY;
    }
    const provider *owner = node->setup->owner;
    struct derivation *derived = &changed->weights->derived;
    *derived = (struct derivation){input->weights, change, owner->instance, owner->identity};
    digest_add(&derived->identity, (const void *)&change, sizeof change);
    if (exact_in == WEFT_FLOAT16 || exact_in == WEFT_BFLOAT16) {
        changed->weights->exact_in = exact_in;
    }
    node->inputs[index] = changed;
    return WEFT_OK;
}

static weft_status add_attribute(weft_node *node, const char *name, const char *text)
{
    TRY(check_wrapping(node, __func__));
    model *changes = node->setup->changes;
    const char *const *kept = region_copy(&changes->memory, (const void *)&text, 1, sizeof text);
    if (kept == NULL) {
        return OUT_OF_MEMORY;
    }
    attribute added = {name, ATTRIBUTE_STRING, 1, .strings = kept, .must_be_read = true};
    return build_attribute(changes, node, added);
}

static weft_status check_attributes_read(const weft_node *node, const provider *reader)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (node->attributes[i].must_be_read && node->attributes[i].asked_as == 0) {
            return weft_fail(
                WEFT_ERROR_UNSUPPORTED, "%s needs the attribute \"%s\", but %s ignores it",
                node->setup->owner->module->name, node->attributes[i].name, reader->module->name);
        }
    }
    return WEFT_OK;
}

static weft_status prepare_next(weft_node *node, const weft_next **next)
{
    *next = NULL;
    TRY(check_wrapping(node, __func__));
    placement where = next_runner(node->setup->owner, node);
    if (!is_wrappable(&where) || where.kernel != node->placement->kernel) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the next kernel refuses the node as %s changed it",
                         node->setup->owner->module->name);
    }
    weft_next *prepared = region_new(&node->setup->steps->memory, 1, sizeof *prepared);
    if (prepared == NULL) {
        return OUT_OF_MEMORY;
    }
    preparation inner = *node->setup;
    inner.owner = where.owner;
    inner.changes = where.wrapped != NULL ? inner.changes : NULL;
    prepared->kernel = kernel_to_call(&where);
    TRY(call_prepare(&inner, prepared->kernel, &prepared->call));
    TRY(check_attributes_read(node, where.owner));
    *next = prepared;
    return WEFT_OK;
}

/* ---- Running ---- */

static weft_call call_for(const weft_call *call, const weft_next *next)
{
    weft_call inner = *call;
    inner.instance = next->call.instance;
    inner.data = next->call.data;
    inner.state = next->call.state;
    return inner;
}

static weft_status reshape_next(weft_call *call, const weft_next *next)
{
    weft_call inner = call_for(call, next);
    inner.scratch_size = 0;
    TRY(next->kernel->reshape != NULL ? next->kernel->reshape(&inner) : reshape_like_input(&inner));
    call->scratch_size = inner.scratch_size;
    return WEFT_OK;
}

static weft_status run_next(weft_call *call, const weft_next *next,
                            const weft_tensor *const *inputs, size_t own_scratch)
{
    weft_call inner = call_for(call, next);
    inner.inputs = inputs;
    inner.scratch_size -= own_scratch;
    inner.scratch = inner.scratch_size > 0 ? (char *)call->scratch + own_scratch : NULL;
    return next->kernel->run(&inner);
}

void add_wrapping_calls(weft_host *host)
{
    host->next_kernel = next_kernel;
    host->input_origin = input_origin;
    host->change_constant = change_constant;
    host->add_attribute = add_attribute;
    host->prepare_next = prepare_next;
    host->reshape_next = reshape_next;
    host->run_next = run_next;
}
