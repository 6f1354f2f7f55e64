#include "core/runtime/plan.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/graph/lifetimes.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"
#include "core/runtime/events.h"
#include "core/runtime/prepare.h"

struct cleanup {
    struct cleanup *next;
    void (*release)(void *);
    void *item;
};

typedef struct planner {
    plan *steps;
    constant_store constants;

    /* Slots that no live value has. There is always room for every slot. */
    size_t *vacant;
    size_t vacant_count;
    size_t vacant_capacity;

    const weft_node *reader; /* whose dying inputs are being collected */
} planner;

static weft_status plan_graph(planner *self, graph *scope, program *body);

/* ---- Slots ---- */

static uint16_t space_of(planner *self, provider *device)
{
    plan *steps = self->steps;
    if (memory_of(device) == NULL) {
        return 0;
    }
    size_t index = 0;
    while (index < steps->device_count && steps->devices[index] != device) {
        index++;
    }
    if (index == steps->device_count) {
        steps->devices[steps->device_count++] = device;
    }
    return (uint16_t)(1 + index);
}

static size_t kept_slot(kept_place place)
{
    return place.loop != NULL ? place.loop->first_kept + place.index : NO_SLOT;
}

static weft_status plan_target(planner *self, value *made, target *output)
{
    *output = (target){.index = NO_SLOT};
    if (made == NULL) {
        return WEFT_OK;
    }
    if (made->kept.loop != NULL) {
        made->slot = kept_slot(made->kept);
    } else if (self->vacant_count > 0) {
        made->slot = self->vacant[--self->vacant_count];
    } else {
        made->slot = self->steps->slot_count++;
        TRY(memory_reserve(&self->vacant, &self->vacant_capacity, made->slot + 1, sizeof(size_t)));
    }
    *output = (target){made->slot,
                       made->type,
                       space_of(self, made->device),
                       made->result,
                       only_shape_is_read(made),
                       made->is_declared_vector};
    return WEFT_OK;
}

static weft_status plan_operand(planner *self, value *read, operand *input)
{
    input->index = read != NULL && read->weights == NULL ? read->slot : NO_SLOT;
    input->space = read != NULL ? space_of(self, read->device) : 0;
    if (read != NULL && read->weights != NULL) {
        if (input->fixed == NULL) {
            TRY(keep_value(&self->constants, read, &input->fixed));
        }
        pass_constant(&self->constants, read->weights);
    }
    return WEFT_OK;
}

static void vacate(planner *self, value *dead)
{
    if (dead != NULL && dead->weights == NULL && dead->kept.loop == NULL && dead->slot != NO_SLOT) {
        self->vacant[self->vacant_count++] = dead->slot;
        dead->slot = NO_SLOT;
    }
}

static void vacate_if_last_read(void *user, value **read)
{
    planner *self = user;
    if (*read != NULL && (*read)->last_reader == self->reader) {
        vacate(self, *read);
    }
}

/* The slots that were vacated since there were `before` vacant ones. */
static weft_status list_vacated(planner *self, size_t before, slot_list *list)
{
    list->count = self->vacant_count - before;
    list->indices =
        region_copy(&self->steps->memory, &self->vacant[before], list->count, sizeof(size_t));
    return list->indices != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

/* ---- Steps ---- */

/* An input can be overwritten if it dies here, and the kernel allows it wherever it reads it. */
static uint32_t in_place_inputs(const weft_node *node, const weft_kernel *kernel)
{
    const value *output = node->outputs[0];
    uint32_t allowed = 0;
    for (size_t i = 0; output != NULL && i < node->input_count && i < 31; i++) {
        const value *read = node->inputs[i];
        bool usable = read != NULL && read->weights == NULL && read->last_reader == node &&
                      read->kept.loop == NULL && read->type == output->type &&
                      read->device == output->device;
        for (size_t j = 0; usable && j < node->input_count; j++) {
            usable = node->inputs[j] != read || input_in_set(kernel->in_place_inputs, j);
        }
        allowed |= usable ? WEFT_INPUT(i) : 0;
    }
    return allowed;
}

static weft_status list_operand(planner *self, const attribute *list, operand *input)
{
    constant weights = {.stored = list->ints};
    int64_t count = (int64_t)list->count;
    TRY(tensor_init(&weights.tensor, WEFT_INT64, 1, &count));
    constant_store store = {.steps = self->steps, .lasting = true};
    return keep_constant(&store, &weights, NULL, &input->fixed);
}

static weft_status plan_builtin(planner *self, const weft_node *node, step *made)
{
    const builtin *row = made->builtin;
    for (size_t i = 0; i < BUILTIN_LISTS; i++) {
        const attribute *list =
            row->lists[i] != NULL ? node_attribute(node, row->lists[i], ATTRIBUTE_INTS) : NULL;
        if (list != NULL && node_input(node, i) == NULL) {
            TRY(list_operand(self, list, &made->inputs[i]));
        }
    }
    for (size_t i = 0; i < BUILTIN_NUMBERS && row->numbers[i].name != NULL; i++) {
        made->numbers[i] = node_int(node, row->numbers[i].name, row->numbers[i].fallback);
    }
    for (size_t i = 0; builtin_body(row, node, i) != NULL; i++) {
        made->bodies[i] = region_new(&self->steps->memory, 1, sizeof(program));
        if (made->bodies[i] == NULL) {
            return OUT_OF_MEMORY;
        }
        TRY(plan_graph(self, builtin_body(row, node, i), made->bodies[i]));
    }
    return WEFT_OK;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Operators may read their arrays up to their stated maximum. Loop and Scan have none. */
static size_t padded_count(size_t count, uint32_t most)
{
    return larger(count, most < UINT32_MAX ? most : 2);
}

static weft_status begin_step(planner *self, const weft_node *node, step *made)
{
    plan *steps = self->steps;
    const placement *where = node->placement;
    made->builtin = where->builtin;
    made->space = space_of(self, where->owner);
    if (where->builtin != NULL) {
        made->input_count = padded_count(node->input_count, where->builtin->max_inputs);
        made->output_count = node->output_count;
    } else {
        made->input_count = padded_count(node->input_count, where->kernel->max_inputs);
        made->output_count = padded_count(node->output_count, where->kernel->max_outputs);
    }
    steps->most_inputs = larger(steps->most_inputs, made->input_count);
    steps->most_outputs = larger(steps->most_outputs, made->output_count);

    made->inputs = region_new(&steps->memory, made->input_count, sizeof(operand));
    made->outputs = region_new(&steps->memory, made->output_count, sizeof(target));
    made->label = region_text(&steps->memory, node_label(node).text);
    made->runner = placement_runner(where);
    bool complete = made->inputs != NULL && made->outputs != NULL && made->label != NULL;
    return complete ? event_describe(&steps->memory, node, made) : OUT_OF_MEMORY;
}

static weft_status plan_step(planner *self, weft_node *node, step *made)
{
    TRY(begin_step(self, node, made));
    made->once = kept_slot(node->once);
    made->first_kept = node->first_kept = self->steps->slot_count;
    made->kept_count = node->kept_count;
    self->steps->slot_count += node->kept_count;
    if (node->placement->kernel != NULL) {
        TRY(prepare_kernel(&self->constants, node, made));
        made->in_place = in_place_inputs(node, node->placement->kernel);
        made->builtin = node->is_remembered ? &builtin_remembered : made->builtin;
    }
    for (size_t i = 0; i < made->input_count; i++) {
        TRY(plan_operand(self, node_input(node, i), &made->inputs[i]));
    }
    for (size_t i = 0; i < made->output_count; i++) {
        TRY(plan_target(self, i < node->output_count ? node->outputs[i] : NULL, &made->outputs[i]));
    }
    if (made->builtin != NULL) {
        TRY(plan_builtin(self, node, made));
    }
    TRY(node_check_attributes(node));
    for (size_t i = 0; i < node->placement->member_count; i++) {
        TRY(node_check_attributes(node->placement->members[i]));
    }

    size_t before = self->vacant_count;
    self->reader = node;
    node_visit_reads(node, vacate_if_last_read, self);
    for (size_t i = 0; i < node->output_count; i++) {
        vacate_if_last_read(self, &node->outputs[i]);
    }
    return list_vacated(self, before, &made->dying);
}

/* ---- Graphs ---- */

static weft_status plan_outputs(planner *self, graph *scope, program *body)
{
    for (size_t i = 0; i < scope->output_count; i++) {
        TRY(plan_operand(self, scope->outputs[i], &body->outputs[i]));
        const weft_port *port = scope->declared != NULL ? scope->declared[i] : NULL;
        if (port != NULL && port->rank > 0 && port->rank <= WEFT_MAX_RANK) {
            body->declared[i].rank = port->rank;
            for (int32_t axis = 0; axis < port->rank; axis++) {
                body->declared[i].dims[axis] = port->dims[axis] > 0 ? port->dims[axis] : 0;
            }
        }
    }
    size_t before = self->vacant_count;
    for (size_t i = 0; i < scope->output_count; i++) {
        if (scope->outputs[i]->owner == scope) {
            vacate(self, scope->outputs[i]);
        }
    }
    for (size_t i = 0; i < scope->input_count; i++) {
        vacate(self, scope->inputs[i]);
    }
    return list_vacated(self, before, &body->leftover);
}

static weft_status plan_graph(planner *self, graph *scope, program *body)
{
    region *memory = &self->steps->memory;
    body->input_count = scope->input_count;
    body->output_count = scope->output_count;
    body->step_count = graph_node_count(scope);
    body->inputs = region_new(memory, body->input_count, sizeof(target));
    body->outputs = region_new(memory, body->output_count, sizeof(operand));
    body->declared = region_new(memory, body->output_count, sizeof(weft_tensor));
    body->steps = region_new(memory, body->step_count, sizeof(step));
    if (body->inputs == NULL || body->outputs == NULL || body->declared == NULL ||
        body->steps == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < scope->input_count; i++) {
        TRY(plan_target(self, scope->inputs[i], &body->inputs[i]));
    }
    step *next = body->steps;
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        weft_status status = plan_step(self, node, next++);
        if (status != WEFT_OK) {
            return error_context(status, "%s", node_label(node).text);
        }
    }
    return plan_outputs(self, scope, body);
}

static void count_reader(void *user, value **read)
{
    (void)user;
    for (constant *item = (*read)->weights; item != NULL; item = item->derived.source) {
        item->readers++;
    }
}

static void close_pool(void *pool)
{
    value_pool_close(pool);
}

static weft_status prepare_results(plan *steps, const graph *top)
{
    steps->results = region_new(&steps->memory, 1 + steps->device_count, sizeof(value_pool *));
    steps->output_names = region_new(&steps->memory, top->output_count, sizeof(char *));
    if (steps->results == NULL || steps->output_names == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i <= steps->device_count; i++) {
        TRY(value_pool_create(i > 0 ? steps->devices[i - 1] : NULL, &steps->results[i]));
        TRY(plan_on_free(steps, close_pool, steps->results[i]));
    }
    for (size_t i = 0; i < top->output_count; i++) {
        const char *name = top->declared != NULL ? top->declared[i]->name : "";
        steps->output_names[i] = region_text(&steps->memory, name);
        if (steps->output_names[i] == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    return WEFT_OK;
}

static weft_status plan_top(planner *self, graph *top, size_t provider_count)
{
    plan *steps = self->steps;
    steps->devices = region_new(&steps->memory, provider_count, sizeof(provider *));
    steps->defaults = region_new(&steps->memory, top->input_count, sizeof(slot *));
    if (steps->devices == NULL || steps->defaults == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < top->input_count; i++) {
        constant *fallback = top->inputs[i]->fallback;
        if (fallback != NULL) {
            TRY(keep_constant(&self->constants, fallback, NULL, &steps->defaults[i]));
        }
    }
    if (self->constants.lasting) {
        graph_visit_reads(top, count_reader, NULL);
    }
    mark_lifetimes(top);
    TRY(memory_reserve(&self->vacant, &self->vacant_capacity, 64, sizeof(size_t)));
    TRY(plan_graph(self, top, &steps->top));
    return prepare_results(steps, top);
}

weft_status plan_build(graph *top, const provider_list *providers, bool lasting, plan **built)
{
    *built = memory_new(1, sizeof **built);
    if (*built == NULL) {
        return OUT_OF_MEMORY;
    }
    planner self = {.steps = *built, .constants = {.steps = *built, .lasting = lasting}};
    weft_status status = plan_top(&self, top, providers->count);
    free(self.vacant);
    table_free(&self.constants.kept);
    if (status != WEFT_OK) {
        plan_free(*built);
        *built = NULL;
    }
    return status;
}

/* ---- What a plan holds ---- */

ptrdiff_t plan_space(const plan *steps, const provider *device)
{
    for (size_t i = 0; device != NULL && i < steps->device_count; i++) {
        if (same_memory(device, steps->devices[i])) {
            return 1 + (ptrdiff_t)i;
        }
    }
    return device == NULL ? 0 : -1;
}

weft_status plan_new_value(const plan *steps, provider *device, const weft_tensor *shape,
                           weft_value **made)
{
    ptrdiff_t space = plan_space(steps, device);
    size_t bytes = tensor_bytes(shape);
    TRY(device == NULL ? arena_admit(&(arena){.allowed = steps->most_bytes}, bytes) : WEFT_OK);
    TRY(space >= 0 ? value_pool_take(steps->results[space], bytes, made)
                   : value_allocate(device, bytes, made));
    value_describe(*made, shape);
    return WEFT_OK;
}

weft_status plan_on_free(plan *steps, void (*release)(void *), void *item)
{
    struct cleanup *entry = region_new(&steps->memory, 1, sizeof *entry);
    if (entry == NULL) {
        release(item);
        return OUT_OF_MEMORY;
    }
    *entry = (struct cleanup){steps->cleanups, release, item};
    steps->cleanups = entry;
    return WEFT_OK;
}

static void release_packed(void *entry)
{
    pack_cache_release(entry);
}

weft_status plan_share(plan *steps, digest key, provider *device, size_t bytes, weft_pack_fn *pack,
                       void *user, void **packed)
{
    packed_weights *entry = NULL;
    TRY(pack_cache_acquire(key, device, bytes, pack, user, &entry));
    *packed = pack_cache_data(entry);
    return plan_on_free(steps, release_packed, entry);
}

void plan_free(plan *steps)
{
    if (steps == NULL) {
        return;
    }
    for (const struct cleanup *entry = steps->cleanups; entry != NULL; entry = entry->next) {
        entry->release(entry->item);
    }
    region_free(&steps->memory);
    free(steps);
}
