/*
 * Some values steer a run: sizes, conditions and trip counts, which only the host can use. To fetch
 * one from a device is to wait for all the work before it. So where one follows from shapes and the
 * model's integer inputs alone, the nodes that lead to it move to the host.
 */
#include "core/graph/compile.h"

#include "core/base/error.h"
#include "core/graph/flows.h"
#include "core/graph/place.h"

/* Marks only ever get set, and loops feed them back, so a walk repeats until it sets none. */
typedef struct marker {
    bool changed;
} marker;

static void mark(marker *self, bool *flag)
{
    self->changed |= !*flag;
    *flag = true;
}

static bool is_floating(const value *item)
{
    return item->type == WEFT_FLOAT32 || item->type == WEFT_FLOAT64 || item->type == WEFT_FLOAT16 ||
           item->type == WEFT_BFLOAT16;
}

/* ---- What follows from real data ---- */

static bool is_from_data(const value *item)
{
    if (item == NULL || item->weights == NULL) {
        return item != NULL && item->from_data;
    }
    return is_floating(item) && item->weights->tensor.count > 2 * (size_t)WEFT_MAX_RANK;
}

static bool reads_data(const weft_node *node)
{
    bool found = false;
    for (size_t i = 0; i < node->input_count; i++) {
        found |= is_from_data(node->inputs[i]);
    }
    return found;
}

static void pass_data_on(void *user, value *from, value *to)
{
    if (is_from_data(from)) {
        mark(user, &to->from_data);
    }
}

static void mark_data(marker *self, const graph *scope)
{
    for (const weft_node *node = scope->first; node != NULL; node = node->next) {
        const builtin *row = node->placement->builtin;
        for (size_t i = 0; builtin_body(row, node, i) != NULL; i++) {
            node_visit_flows(node, pass_data_on, self);
            mark_data(self, builtin_body(row, node, i));
        }
        node_visit_flows(node, pass_data_on, self);
        bool computes = row == NULL || (row->kind == BUILTIN_CONTAINER && !row->only_counts);
        for (size_t i = 0; computes && i < node->output_count; i++) {
            if (node->outputs[i] != NULL && reads_data(node)) {
                mark(self, &node->outputs[i]->from_data);
            }
        }
    }
}

/* ---- What steers ---- */

static void mark_steering(marker *self, value *item)
{
    if (item != NULL && !is_from_data(item)) {
        mark(self, &item->steers);
    }
}

static void pass_steering_back(void *user, value *from, value *to)
{
    if (to->steers) {
        mark_steering(user, from);
    }
}

/* Shape arithmetic counts whatever reads it. */
static bool node_steers(const weft_node *node)
{
    bool found = false;
    for (size_t i = 0; i < node->output_count; i++) {
        const value *output = node->outputs[i];
        found |= output != NULL && (output->steers || output->shape_like);
    }
    return found;
}

static bool input_steers(const weft_node *node, size_t index)
{
    const placement *where = node->placement;
    if (where->builtin != NULL) {
        return !builtin_leaves_in_place(where->builtin, index);
    }
    return node_steers(node) ||
           (where->kernel != NULL && input_in_set(where->kernel->shape_inputs, index));
}

static void find_steering(marker *self, const graph *scope)
{
    for (const weft_node *node = scope->last; node != NULL; node = node->previous) {
        const builtin *row = node->placement->builtin;
        node_visit_flows(node, pass_steering_back, self);
        if (row != NULL && row->kind == BUILTIN_LOOP) {
            mark_steering(self, builtin_body(row, node, 0)->outputs[0]);
        }
        for (size_t i = 0; builtin_body(row, node, i) != NULL; i++) {
            find_steering(self, builtin_body(row, node, i));
            node_visit_flows(node, pass_steering_back, self);
        }
        for (size_t i = 0; i < node->input_count; i++) {
            if (input_steers(node, i)) {
                mark_steering(self, node->inputs[i]);
            }
        }
    }
}

/* ---- Moving ---- */

static bool offer_plainly(provider *candidate, weft_node *node, placement *where)
{
    return candidate != NULL && !provider_is_device(candidate) && !provider_is_wrapper(candidate) &&
           offer_node(candidate, node, where) == NULL && where->kernel != NULL;
}

static weft_status move_to_host(compiler *job, weft_node *node)
{
    placement where = {0};
    bool taken = false;
    for (size_t i = 0; !taken && i < job->providers.count; i++) {
        taken = offer_plainly(job->providers.items[i], node, &where);
    }
    if (!taken && !offer_plainly(job->providers.assistant, node, &where)) {
        return WEFT_OK;
    }
    where.declined = region_format(&job->source->memory,
                                   "%s: what decides shapes and conditions stays on the host",
                                   node->placement->owner->module->name);
    where.member_count = node->placement->member_count;
    where.members = node->placement->members;
    for (size_t i = 0; i < where.member_count; i++) {
        where.members[i]->placement->owner = where.owner; /* the links of a chain go with it */
    }
    *node->placement = where;
    return where.declined != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

static weft_status move_steering(compiler *job, const graph *scope)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        const placement *where = node->placement;
        for (size_t i = 0; builtin_body(where->builtin, node, i) != NULL; i++) {
            TRY(move_steering(job, builtin_body(where->builtin, node, i)));
        }
        if (memory_of(where->owner) != NULL && node_steers(node)) {
            TRY(move_to_host(job, node));
        }
    }
    return WEFT_OK;
}

static void until_settled(void (*walk)(marker *, const graph *), const graph *top)
{
    for (marker self = {true}; self.changed;) {
        self.changed = false;
        walk(&self, top);
    }
}

weft_status keep_steering_on_host(compiler *job, graph *top)
{
    bool has_device = false;
    for (size_t i = 0; i < job->providers.count; i++) {
        has_device |= provider_is_device(job->providers.items[i]);
    }
    if (!has_device) {
        return WEFT_OK;
    }
    for (size_t i = 0; i < top->input_count; i++) {
        top->inputs[i]->from_data = is_floating(top->inputs[i]);
    }
    until_settled(mark_data, top);
    until_settled(find_steering, top);
    return move_steering(job, top);
}
