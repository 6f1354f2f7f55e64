/* The loop carries each output as a sequence, and its body takes the items by the trip counter. */
#include "core/graph/lower/lower.h"

#include "core/base/error.h"
#include "core/graph/build.h"
#include "core/graph/uses.h"
#include "core/runtime/control.h"

static weft_status check_map(const weft_node *node, const graph *body)
{
    if (body == NULL || node->input_count == 0 || body->input_count != node->input_count ||
        body->output_count != node->output_count) {
        return weft_fail(WEFT_ERROR_MODEL, "it needs a body with as many inputs and outputs");
    }
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == NULL || (i == 0 && !node->inputs[i]->is_sequence)) {
            return weft_fail(WEFT_ERROR_MODEL, "input %zu is missing, or is no sequence", i);
        }
    }
    for (size_t i = 0; i < body->output_count; i++) {
        if (body->outputs[i]->type == WEFT_UNDEFINED) {
            return weft_fail(WEFT_ERROR_MODEL, "the body's output \"%s\" has no declared type",
                             body->outputs[i]->name);
        }
    }
    return WEFT_OK;
}

static weft_status take_items(model *owner, const weft_node *node, graph *body, value *trip)
{
    const builder start = {owner, body, body->first};
    for (size_t i = 0; i < node->input_count; i++) {
        value *item = node->inputs[i];
        if (item->is_sequence) {
            TRY(add_node(start, &(node_recipe){"SequenceAt", .inputs = {item, trip}}, &item));
        }
        value_replace(body->inputs[i], item);
    }
    return WEFT_OK;
}

static weft_status add_empty_sequence(builder at, const value *like, value **empty)
{
    weft_node *node = node_new(at.owner, "", "SequenceEmpty", at.node->opset, 0, 1);
    *empty = value_new(at.owner, at.scope, like->name, like->type);
    if (node == NULL || *empty == NULL) {
        return OUT_OF_MEMORY;
    }
    node->outputs[0] = *empty;
    (*empty)->is_sequence = true;
    graph_insert(at.scope, at.node, node);
    return build_int_attribute(at.owner, node, "dtype", like->type);
}

weft_status lower_sequence_map(compiler *job, weft_node *node)
{
    model *owner = job->source;
    const attribute *found = node_attribute(node, "body", ATTRIBUTE_GRAPH);
    graph *body = found != NULL ? found->body : NULL;
    TRY(check_map(node, body));

    const size_t count = LOOP_CARRIED_INPUT + node->output_count;
    value **given = region_new(&owner->memory, count, sizeof(value *));
    value **taken = region_new(&owner->memory, count, sizeof(value *));
    value **results = region_new(&owner->memory, count, sizeof(value *));
    if (given == NULL || taken == NULL || results == NULL) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        taken[i] = value_new(owner, body, node_title(node), WEFT_UNDEFINED);
        TRY(taken[i] != NULL ? WEFT_OK : OUT_OF_MEMORY);
    }
    const builder before = {owner, node->owner, node};
    TRY(add_node(before, &(node_recipe){"SequenceLength", {node->inputs[0]}, .type = WEFT_INT64},
                 &given[0]));
    given[0]->uses++;
    results[0] = taken[1];
    results[0]->uses++;
    TRY(take_items(owner, node, body, taken[0]));
    for (size_t i = 0; i < node->output_count; i++) {
        value *item = body->outputs[i];
        value **longer = &results[LOOP_CARRIED_OUTPUT + i];
        TRY(add_empty_sequence(before, item, &given[LOOP_CARRIED_INPUT + i]));
        TRY(add_node(
            (builder){owner, body, NULL},
            &(node_recipe){"SequenceInsert", .inputs = {taken[LOOP_CARRIED_INPUT + i], item}},
            longer));
        given[LOOP_CARRIED_INPUT + i]->uses++;
        (*longer)->uses++;
        value_drop_use(&body->outputs[i]);
    }
    for (size_t i = 0; i < node->input_count; i++) {
        value_drop_use(&node->inputs[i]);
    }
    *body = (graph){node, count, taken, count - 1, results, .first = body->first, body->last};
    node->part_of = node->op;
    node->op = "Loop";
    node->input_count = count;
    node->inputs = given;
    return WEFT_OK;
}
