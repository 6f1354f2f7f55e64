#include "core/graph/origin.h"

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/compile.h"
#include "core/graph/place.h"

static bool is_view(const weft_node *node)
{
    const builtin *row = node != NULL && node->placement != NULL ? node->placement->builtin : NULL;
    return row != NULL && row->kind != BUILTIN_APPEND &&
           (builtin_is_view(row) || row->kind == BUILTIN_TRANSFER);
}

const value *viewed_value(const value *item)
{
    while (is_view(item->producer)) {
        item = item->producer->inputs[0];
    }
    return item;
}

/* Looks no further than the branch, so that a row of Ifs costs linear time. */
static const provider *computed_in_branch(const weft_node *node, size_t branch, size_t output)
{
    const graph *body = if_branch(node, branch);
    const value *source = viewed_value(body->outputs[output]);
    return source->owner == body ? computed_by(source) : NULL;
}

const provider *computed_by(const value *item)
{
    item = viewed_value(item);
    const weft_node *node = item->producer;
    if (node == NULL || node->placement == NULL || item->shape_like) {
        return NULL;
    }
    ptrdiff_t output = node->placement->builtin != NULL ? if_output_index(item) : -1;
    if (output < 0) {
        return node->placement->builtin == NULL ? node->placement->owner : NULL;
    }
    const provider *first = computed_in_branch(node, 0, (size_t)output);
    return first == computed_in_branch(node, 1, (size_t)output) ? first : NULL;
}

static weft_status wrap_output(model *owner, provider *wrapper, value **output)
{
    value *shown = value_new(owner, owner->top, (*output)->name, WEFT_FLOAT32);
    weft_node *cast = shown != NULL ? build_cast(owner, *output, shown) : NULL;
    placement *where = region_new(&owner->memory, 1, sizeof *where);
    if (cast == NULL || where == NULL) {
        return OUT_OF_MEMORY;
    }
    if (offer_node(wrapper, cast, where) == NULL) {
        cast->placement = where;
        graph_insert(owner->top, NULL, cast);
        shown->uses = 1;
        *output = shown;
    }
    return WEFT_OK;
}

/* An appended or fixed state stays where it lies; the wrapper sees it when a node reads it. */
weft_status wrap_outputs(compiler *job)
{
    provider *wrapper = job->providers.items[0];
    while (wrapper != NULL && !provider_is_wrapper(wrapper)) {
        wrapper = wrapper->next;
    }
    graph *top = job->source->top;
    for (size_t i = 0; wrapper != NULL && i < top->output_count; i++) {
        const state_link *link = job->states.outputs[i].state;
        const value *output = top->outputs[i];
        if (output->type == WEFT_FLOAT32 && is_plain_tensor(output) &&
            (link == NULL || link->kind == STATE_REPLACED) && computed_by(output) == NULL) {
            TRY(wrap_output(job->source, wrapper, &top->outputs[i]));
        }
    }
    return WEFT_OK;
}
