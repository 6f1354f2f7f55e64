/*
 * Gives each reader its inputs in the form that it needs: in its own memory, and dense unless it
 * takes strides. Each form of a value is made once, in the graph that defines the value, so a copy
 * of an outer value is never repeated inside a loop.
 */
#include "core/graph/compile.h"

#include "core/base/error.h"
#include "core/graph/flows.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"
#include "core/runtime/control.h"

/* Branches can make a search back through them exponential. A wrong guess only costs copies. */
#define MOST_SEARCH_STEPS 256

/* Where a value is read: before `node`, or at the end of `scope` if that is NULL. */
typedef struct site {
    compiler *job;
    graph *scope;
    weft_node *node;
} site;

static weft_status visit_graph(compiler *job, graph *scope);

/* ---- Forms of a value ---- */

static value *find_form(value *source, const provider *device, bool strides_allowed)
{
    for (value *form = source; form != NULL; form = form->next_form) {
        if (form->device == device && (strides_allowed || !form->strided)) {
            return form;
        }
    }
    return NULL;
}

static value *new_form(model *owner, value *source, provider *device)
{
    const char *suffix = device != NULL ? device->module->name : "host";
    const char *name = region_format(&owner->memory, "%s@%s", source->name,
                                     device == source->device ? "dense" : suffix);
    value *form = name != NULL ? value_new(owner, source->owner, name, source->type) : NULL;
    if (form != NULL) {
        form->device = device;
        form->is_optional = source->is_optional;
        form->original = source;
        form->next_form = source->next_form;
        source->next_form = form;
    }
    return form;
}

/* The first provider that works in the view's memory and has a kernel for it, if any. */
static placement place_dense(const compiler *job, weft_node *node, provider *device)
{
    for (size_t i = 0; i < job->providers.count; i++) {
        provider *candidate = job->providers.items[i];
        placement where = {0};
        if (memory_of(candidate) == device && offer_node(candidate, node, &where) == NULL &&
            where.kernel != NULL && where.wrapped == NULL && where.caster == NULL &&
            input_in_set(where.kernel->strided_inputs, 0)) {
            where.builtin = &builtin_dense;
            return where;
        }
    }
    return (placement){.owner = device, .builtin = &builtin_dense};
}

/* Makes `*read` a dense form in the memory of `device`, by one Dense or Copy if there is none. */
static weft_status add_transfer(site at, value **read, provider *device)
{
    model *owner = at.job->source;
    value *source = *read;
    *read = find_form(source, device, false);
    if (*read != NULL) {
        return WEFT_OK;
    }
    bool moves = source->device != device;
    const builtin *row = moves ? &builtin_copy : &builtin_dense;
    weft_node *node = node_new(owner, WEFT_DOMAIN, row->op, WEFT_OPSET, 1, 1);
    *read = node != NULL ? new_form(owner, source, device) : NULL;
    if (*read == NULL) {
        return OUT_OF_MEMORY;
    }
    node->inputs[0] = source;
    node->outputs[0] = *read;
    placement where = {.owner = device != NULL ? device : source->device, .builtin = row};
    if (!moves) {
        where = place_dense(at.job, node, device);
    }
    node->placement = region_copy(&owner->memory, &where, 1, sizeof where);
    if (node->placement == NULL) {
        return OUT_OF_MEMORY;
    }
    while (at.scope != source->owner) {
        at.node = at.scope->holder;
        at.scope = at.node->owner;
    }
    graph_insert(at.scope, at.node, node);
    return WEFT_OK;
}

static weft_status require(site at, value **read, provider *device, bool strides_allowed)
{
    value *source = *read;
    value *form = find_form(source, device, strides_allowed);
    if (form != NULL) {
        *read = form;
        return WEFT_OK;
    }

    /* The plan uploads a constant once. */
    if (source->weights != NULL) {
        *read = new_form(at.job->source, source, device);
        if (*read == NULL) {
            return OUT_OF_MEMORY;
        }
        (*read)->weights = source->weights;
        return WEFT_OK;
    }
    TRY(add_transfer(at, read, source->device));
    if (source->device != NULL && source->device != device) {
        TRY(add_transfer(at, read, NULL));
    }
    return add_transfer(at, read, device);
}

static weft_status require_input(site at, size_t index, provider *device, bool strides_allowed)
{
    value **read = &at.node->inputs[index];
    return *read != NULL ? require(at, read, device, strides_allowed) : WEFT_OK;
}

static void set_outputs(const weft_node *node, provider *device, bool strided)
{
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            node->outputs[i]->device = device;
            node->outputs[i]->strided = strided;
        }
    }
}

/* ---- Nodes ---- */

static weft_status visit_kernel(site at, const weft_kernel *kernel, provider *device)
{
    for (size_t i = 0; i < at.node->input_count; i++) {
        bool on_host = input_in_set(kernel->shape_inputs, i);
        TRY(require_input(at, i, on_host ? NULL : device,
                          !on_host && input_in_set(kernel->strided_inputs, i)));
    }
    set_outputs(at.node, device, false);
    return WEFT_OK;
}

/* The data stays where it is. The other inputs are axes and sizes, which the core reads. */
static weft_status visit_view(site at, builtin_kind kind)
{
    value **inputs = at.node->inputs;
    bool takes_strides = kind != BUILTIN_RESHAPE || only_shape_is_read(at.node->outputs[0]);
    TRY(require_input(at, 0, inputs[0]->device, takes_strides));
    bool appends = kind == BUILTIN_APPEND;
    for (size_t i = 1; i < at.node->input_count; i++) {
        TRY(require_input(at, i, appends ? inputs[0]->device : NULL, appends));
    }
    if (kind != BUILTIN_SHAPE) {
        set_outputs(at.node, inputs[0]->device, kind == BUILTIN_STRIDE || inputs[0]->strided);
    }
    return WEFT_OK;
}

static weft_status visit_if(site at, graph *yes, graph *no)
{
    TRY(require_input(at, 0, NULL, true));
    TRY(visit_graph(at.job, yes));
    TRY(visit_graph(at.job, no));
    for (size_t i = 0; i < at.node->output_count; i++) {
        value *output = at.node->outputs[i];
        bool plain = is_plain_tensor(output);
        if (!output->is_sequence) {
            output->device = (yes->outputs[i]->device != NULL ? yes : no)->outputs[i]->device;
        }
        TRY(require((site){at.job, yes, NULL}, &yes->outputs[i], output->device, plain));
        TRY(require((site){at.job, no, NULL}, &no->outputs[i], output->device, plain));
        output->strided = yes->outputs[i]->strided || no->outputs[i]->strided;
    }
    return WEFT_OK;
}

/*
 * Each item of a sequence stays where it is, and what is made of items goes where they should be.
 * An optional tensor lies where its tensor does.
 */
static weft_status visit_container(site at, const builtin *row)
{
    for (size_t i = 0; i < at.node->input_count; i++) {
        const value *input = at.node->inputs[i];
        bool stays = input != NULL && builtin_leaves_in_place(row, i);
        TRY(require_input(at, i, stays ? input->device : NULL, false));
    }
    bool gives_items =
        row->takes == TAKES_SEQUENCE && !row->only_counts && is_plain_tensor(at.node->outputs[0]);
    const value *first = node_input(at.node, 0);
    bool passes_on = first != NULL && row->takes == TAKES_ANYTHING && !row->only_counts;
    set_outputs(at.node, gives_items ? first->items_on : passes_on ? first->device : NULL, false);
    return WEFT_OK;
}

static void follow_items(void *user, value *from, value *to)
{
    (void)user;
    if (to->is_sequence && to->items_on == NULL) {
        to->items_on = from->is_sequence ? from->items_on : from->device;
    }
}

/* A search for the memory in which a value will be computed, before its graph has been visited. */
typedef struct source_search {
    const value *sought;
    size_t steps_left;
    bool is_computed;
    provider *device;
} source_search;

static void search_source(void *user, value *from, value *to)
{
    source_search *search = user;
    if (to != search->sought || search->device != NULL || search->steps_left == 0) {
        return;
    }
    search->steps_left--;
    const weft_node *producer = from->producer;
    if (producer != NULL && producer->placement->builtin != NULL) {
        search->sought = from;
        node_visit_flows(producer, search_source, search);
        search->sought = to;
    } else if (producer != NULL) {
        search->is_computed = true;
        search->device = memory_of(producer->placement->owner);
    }
}

/* A carried value stays in the memory in which the body computes it. */
static provider *carried_memory(value *made, const value *initial)
{
    if (made->is_sequence || initial->is_sequence) {
        return NULL;
    }
    source_search search = {.sought = made, .steps_left = MOST_SEARCH_STEPS};
    search_source(&search, made, made);
    return search.is_computed ? search.device : initial->device;
}

static weft_status visit_loop(site at, graph *body)
{
    weft_node *node = at.node;
    for (size_t i = 0; i < node->input_count; i++) {
        if (i >= LOOP_CARRIED_INPUT) {
            value *made = body->outputs[i - LOOP_CARRIED_INPUT + LOOP_CARRIED_OUTPUT];
            body->inputs[i]->device = carried_memory(made, node->inputs[i]);
        }
        TRY(require_input(at, i, body->inputs[i]->device, false));
    }
    node_visit_flows(node, follow_items, NULL);
    TRY(visit_graph(at.job, body));

    site end = {at.job, body, NULL};
    TRY(require(end, &body->outputs[0], NULL, true));
    for (size_t i = 0; i < node->output_count; i++) {
        value **made = &body->outputs[LOOP_CARRIED_OUTPUT + i];
        bool carried = LOOP_CARRIED_INPUT + i < body->input_count;
        node->outputs[i]->device = (carried ? body->inputs[LOOP_CARRIED_INPUT + i] : *made)->device;
        TRY(require(end, made, node->outputs[i]->device, false));
    }
    return WEFT_OK;
}

static weft_status visit_node(site at)
{
    const placement *where = at.node->placement;
    const builtin *row = where->builtin;
    if (row == NULL) {
        return where->kernel != NULL ? visit_kernel(at, where->kernel, memory_of(where->owner))
                                     : WEFT_OK;
    }
    switch (row->kind) {
    case BUILTIN_IF:
        return visit_if(at, builtin_body(row, at.node, 0), builtin_body(row, at.node, 1));
    case BUILTIN_LOOP:
        return visit_loop(at, builtin_body(row, at.node, 0));
    case BUILTIN_CONTAINER:
        return visit_container(at, row);
    default:
        return visit_view(at, row->kind);
    }
}

static weft_status visit_graph(compiler *job, graph *scope)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        TRY(visit_node((site){job, scope, node}));
        node_visit_flows(node, follow_items, NULL);
    }
    return WEFT_OK;
}

weft_status insert_transfers(compiler *job, graph *top)
{
    TRY(visit_graph(job, top));
    for (size_t i = 0; i < top->output_count; i++) {
        const state_link *link = top == job->source->top ? job->states.outputs[i].state : NULL;
        TRY(require((site){job, top, NULL}, &top->outputs[i], top->outputs[i]->device,
                    link != NULL && link->kind != STATE_REPLACED));
    }
    return WEFT_OK;
}
