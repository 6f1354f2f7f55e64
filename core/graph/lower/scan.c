/*
 * A Scan becomes weft.Scan, which has the inputs, outputs and body of a counted Loop. The body
 * takes each frame as a view, and a scan output that goes along another axis, or backwards, is a
 * view too.
 */
#include "core/graph/lower/lower.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/graph/uses.h"
#include "core/runtime/control.h"

/* The axis and the direction of each of the scanned inputs or outputs. NULL stands for zeros. */
typedef struct scan_order {
    size_t count;
    const int64_t *axes;
    const int64_t *directions;
} scan_order;

typedef struct scan {
    model *owner;
    weft_node *node;
    graph *body;
    size_t states;
    scan_order inputs;
    scan_order outputs;
    value *limit; /* opset 8: how many of the frames count, or NULL for all */
} scan;

static int64_t entry_of(const int64_t *list, size_t index)
{
    return list != NULL ? list[index] : 0;
}

/* ---- Reading the node ---- */

static weft_status read_list(const weft_node *node, const char *name, size_t count,
                             const int64_t **list)
{
    const attribute *found = node_attribute(node, name, ATTRIBUTE_INTS);
    if (found != NULL && found->count != count) {
        return weft_fail(WEFT_ERROR_MODEL, "%s has %zu entries, but must have %zu", name,
                         found->count, count);
    }
    *list = found != NULL ? found->ints : NULL;
    return WEFT_OK;
}

static weft_status read_directions(const weft_node *node, const char *name, scan_order *order)
{
    TRY(read_list(node, name, order->count, &order->directions));
    for (size_t i = 0; i < order->count; i++) {
        int64_t direction = entry_of(order->directions, i);
        if (direction != 0 && direction != 1) {
            return weft_fail(WEFT_ERROR_MODEL, "%s[%zu] is %" PRId64 ", but must be 0 or 1", name,
                             i, direction);
        }
    }
    return WEFT_OK;
}

/* The states begin at input `first`. */
static weft_status read_counts(scan *self, size_t first)
{
    const weft_node *node = self->node;
    const attribute *body = node_attribute(node, "body", ATTRIBUTE_GRAPH);
    const int64_t scanned = node_int(node, "num_scan_inputs", 0);
    const size_t given = node->input_count > first ? node->input_count - first : 0;
    TRY(node_check_attributes(node));
    if (body == NULL) {
        return weft_fail(WEFT_ERROR_MODEL, "it has no body");
    }
    if (scanned < 1 || (uint64_t)scanned > given) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "num_scan_inputs is %" PRId64 ", but must be from 1 to its %zu inputs",
                         scanned, given);
    }
    for (size_t i = first; i < node->input_count; i++) {
        if (node->inputs[i] == NULL) {
            return weft_fail(WEFT_ERROR_MODEL, "input %zu is left out", i);
        }
    }
    self->body = body->body;
    self->inputs.count = (size_t)scanned;
    self->states = given - self->inputs.count;
    if (self->body->input_count != given || self->body->output_count < self->states) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "it has %zu states and %zu scan inputs, but its body has %zu inputs and "
                         "%zu outputs",
                         self->states, self->inputs.count, self->body->input_count,
                         self->body->output_count);
    }
    self->outputs.count = self->body->output_count - self->states;
    return WEFT_OK;
}

static weft_status read_scan(scan *self)
{
    const weft_node *node = self->node;
    TRY(read_counts(self, 0));
    TRY(read_list(node, "scan_input_axes", self->inputs.count, &self->inputs.axes));
    TRY(read_list(node, "scan_output_axes", self->outputs.count, &self->outputs.axes));
    TRY(read_directions(node, "scan_input_directions", &self->inputs));
    return read_directions(node, "scan_output_directions", &self->outputs);
}

/* ---- Making the loop ---- */

/* One of the nodes in core/runtime/frames.h. */
typedef struct helper {
    const char *op;
    value *inputs[2];
    int64_t axis;
    int64_t reverse;
    value *output;
} helper;

/* Puts it before `position` in the graph of its output, which is NULL if memory has run out. */
static weft_status add_helper(const scan *self, weft_node *position, helper made)
{
    size_t input_count = COUNT_OF(made.inputs);
    while (made.inputs[input_count - 1] == NULL) {
        input_count--;
    }
    region *memory = &self->owner->memory;
    helper *kept = region_copy(memory, &made, 1, sizeof made);
    weft_node *node = node_new(self->owner, WEFT_DOMAIN, made.op, WEFT_OPSET, input_count, 1);
    attribute *attributes = region_new(memory, 2, sizeof *attributes);
    if (made.output == NULL || kept == NULL || node == NULL || attributes == NULL) {
        return OUT_OF_MEMORY;
    }
    attributes[0] = (attribute){"axis", ATTRIBUTE_INT, 1, .ints = &kept->axis};
    attributes[1] = (attribute){"reverse", ATTRIBUTE_INT, 1, .ints = &kept->reverse};
    node->attribute_count = 2;
    node->attributes = attributes;
    node->name = self->node->name;
    node->inputs = kept->inputs;
    node->outputs[0] = made.output;
    graph_insert(made.output->owner, position, node);
    node_add_uses(node);
    return WEFT_OK;
}

/* A value beside the node, named after another. NULL when memory runs out. */
static value *derive(const scan *self, const value *from, const char *role, weft_type type)
{
    const char *name = region_format(&self->owner->memory, "%s@%s", from->name, role);
    return name != NULL ? value_new(self->owner, self->node->owner, name, type) : NULL;
}

/* Measures each scan input before the loop, and takes its frame at the start of the body. */
static weft_status take_frames(const scan *self, value *trip, value **length)
{
    weft_node *node = self->node;
    weft_node *start = self->body->first;
    for (size_t i = 0; i < self->inputs.count; i++) {
        value *whole = node->inputs[self->states + i];
        helper measure = {"ScanLength", {whole, *length}, .axis = entry_of(self->inputs.axes, i)};
        *length = measure.output = derive(self, whole, "length", WEFT_INT64);
        TRY(add_helper(self, node, measure));
        value_drop_use(&whole);
        if (self->limit != NULL) {
            helper cut = {"FirstFrames", .inputs = {whole, self->limit}};
            whole = cut.output = derive(self, whole, "cut", WEFT_UNDEFINED);
            TRY(add_helper(self, node, cut));
        }
        helper take = {"Frame", {whole, trip}, .axis = measure.axis};
        take.reverse = entry_of(self->inputs.directions, i);
        take.output = self->body->inputs[self->states + i];
        TRY(add_helper(self, start, take));
    }
    return WEFT_OK;
}

/* Turns the outputs that the loop has stacked, or pads them to `length`. */
static weft_status finish_outputs(const scan *self, value *length)
{
    weft_node *node = self->node;
    for (size_t i = 0; i < self->outputs.count && self->states + i < node->output_count; i++) {
        value **output = &node->outputs[self->states + i];
        helper finish = {"ScanOutput", .axis = entry_of(self->outputs.axes, i),
                         .reverse = entry_of(self->outputs.directions, i), .output = *output};
        if (self->limit != NULL) {
            finish.op = "PadFrames";
            finish.inputs[1] = length;
        } else if (*output == NULL || (finish.axis == 0 && finish.reverse == 0)) {
            continue;
        }
        *output = finish.inputs[0] = derive(self, *output, "stacked", WEFT_UNDEFINED);
        if (*output == NULL) {
            return OUT_OF_MEMORY;
        }
        (*output)->producer = node;
        TRY(add_helper(self, node->next, finish));
    }
    return WEFT_OK;
}

/* A copy of `count` pointers, after room for `extra` more. */
static void *with_room_before(const scan *self, const void *pointers, size_t count, size_t extra)
{
    void **copy = region_new(&self->owner->memory, extra + count, sizeof(void *));
    if (copy != NULL && count > 0) {
        memcpy(&copy[extra], pointers, count * sizeof(void *));
    }
    return copy;
}

static weft_status make_loop(const scan *self)
{
    weft_node *node = self->node;
    graph *body = self->body;
    value *trip = value_new(self->owner, body, "@trip", WEFT_INT64);
    value *going = value_new(self->owner, body, "@going", WEFT_BOOL);
    value **inputs = with_room_before(self, node->inputs, self->states, LOOP_CARRIED_INPUT);
    value **taken = with_room_before(self, body->inputs, self->states, LOOP_CARRIED_INPUT);
    value **given = with_room_before(self, body->outputs, body->output_count, LOOP_CARRIED_OUTPUT);
    const weft_port **declared =
        with_room_before(self, body->declared, body->output_count, LOOP_CARRIED_OUTPUT);
    if (trip == NULL || going == NULL || inputs == NULL || taken == NULL || given == NULL ||
        declared == NULL) {
        return OUT_OF_MEMORY;
    }
    value *length = NULL;
    TRY(take_frames(self, trip, &length));
    TRY(finish_outputs(self, length));
    inputs[0] = self->limit != NULL ? self->limit : length;
    inputs[0]->uses++;
    going->uses++;
    taken[0] = trip;
    taken[1] = going;
    given[0] = going;

    node->domain = WEFT_DOMAIN;
    node->opset = WEFT_OPSET;
    node->inputs = inputs;
    node->input_count = LOOP_CARRIED_INPUT + self->states;
    body->inputs = taken;
    body->input_count = node->input_count;
    body->outputs = given;
    body->output_count += LOOP_CARRIED_OUTPUT;
    body->declared = declared;
    return WEFT_OK;
}

/* ---- Opset 8 ---- */

/* `count` values of `scope`, named as those `like` are. NULL when memory runs out. */
static value **row_values(model *owner, graph *scope, value *const *like, size_t count)
{
    value **rows = region_new(&owner->memory, count, sizeof(value *));
    for (size_t i = 0; rows != NULL && i < count; i++) {
        rows[i] = value_new(owner, scope, like[i]->name, WEFT_UNDEFINED);
        if (rows[i] == NULL) {
            return NULL;
        }
    }
    return rows;
}

/* Fills `row`, whose inputs are those of the node, with a scan of one row by the node's body. */
static weft_status scan_one_row(const scan *self, graph *row)
{
    region *memory = &self->owner->memory;
    const bool has_limit = row->input_count > self->body->input_count;
    weft_node *inner = region_copy(memory, self->node, 1, sizeof *inner);
    value **outputs = with_room_before(self, row->outputs, row->output_count, 0);
    if (inner == NULL || outputs == NULL) {
        return OUT_OF_MEMORY;
    }
    inner->inputs = &row->inputs[has_limit];
    inner->input_count = self->body->input_count;
    inner->outputs = outputs;
    inner->output_count = row->output_count;
    self->body->holder = inner;
    graph_insert(row, NULL, inner);
    for (size_t i = 0; i < inner->input_count; i++) {
        inner->inputs[i]->uses++;
    }
    for (size_t i = 0; i < row->output_count; i++) {
        row->outputs[i]->uses++;
    }
    scan one_row = *self;
    one_row.node = inner;
    one_row.limit = has_limit ? row->inputs[0] : NULL;
    return make_loop(&one_row);
}

/* Everything has a batch axis first. The node is to scan that, with a body that scans one row. */
static weft_status split_batch(scan *self)
{
    weft_node *node = self->node;
    TRY(read_counts(self, 1));
    TRY(read_directions(node, "directions", &self->inputs));
    if (node->inputs[0] == NULL) {
        node->inputs++;
        node->input_count--;
    }
    graph *row = region_new(&self->owner->memory, 1, sizeof *row);
    attribute *holding = region_new(&self->owner->memory, 1, sizeof *holding);
    if (row == NULL || holding == NULL) {
        return OUT_OF_MEMORY;
    }
    *row = (graph){
        .holder = node,
        .input_count = node->input_count,
        .inputs = row_values(self->owner, row, node->inputs, node->input_count),
        .output_count = self->body->output_count,
        .outputs = row_values(self->owner, row, self->body->outputs, self->body->output_count),
        .declared = self->body->declared,
    };
    TRY(row->inputs != NULL && row->outputs != NULL ? scan_one_row(self, row) : OUT_OF_MEMORY);

    *holding = (attribute){"body", ATTRIBUTE_GRAPH, 1, .body = row};
    node->attributes = holding;
    node->attribute_count = 1;
    *self = (scan){self->owner, node, row, .inputs.count = row->input_count,
                   .outputs.count = row->output_count};
    return WEFT_OK;
}

weft_status lower_scan(compiler *job, weft_node *node)
{
    scan self = {.owner = job->source, .node = node};
    TRY(node->opset < 9 ? split_batch(&self) : read_scan(&self));
    return make_loop(&self);
}
