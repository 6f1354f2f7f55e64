/* What is known of a loop's values before its body is simplified, so that the body gains by it. */
#include "core/graph/simplify.h"

#include <string.h>

#include "core/graph/uses.h"
#include "core/runtime/control.h"

/* ---- Carried values ---- */

/* NULL unless it is a loop. Those within a body have not been checked yet. */
static graph *loop_body(const weft_node *node)
{
    const builtin *row = builtin_find(node);
    return row != NULL && row->kind == BUILTIN_LOOP ? builtin_body(row, node, 0) : NULL;
}

static bool is_invariant(const weft_node *loop, size_t carried);

/* The input that a node hands on unchanged as `made`, or NULL. */
static value *handed_on(const weft_node *node, const value *made)
{
    if (node_is(node, "Identity")) {
        return node_input(node, 0);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] == made && is_invariant(node, i)) {
            return node->inputs[LOOP_CARRIED_INPUT + i];
        }
    }
    return NULL;
}

/* The value that this one is another name for, in its own graph or at the edge of it. */
static value *origin_of(value *read, const graph *scope)
{
    for (;;) {
        follow_replacement(&read);
        bool inner = read->producer != NULL && read->owner == scope;
        value *earlier = inner ? handed_on(read->producer, read) : NULL;
        if (earlier == NULL) {
            return read;
        }
        read = earlier;
    }
}

/* Whether a loop's body gives a carried value back as it got it, or as it was at first. */
static bool is_invariant(const weft_node *loop, size_t carried)
{
    const graph *body = loop_body(loop);
    const size_t input = LOOP_CARRIED_INPUT + carried;
    if (body == NULL || node_input(loop, input) == NULL || input >= body->input_count ||
        LOOP_CARRIED_OUTPUT + carried >= body->output_count) {
        return false;
    }
    const value *made = origin_of(body->outputs[LOOP_CARRIED_OUTPUT + carried], body);
    return made == body->inputs[input] || made == loop->inputs[input];
}

static void remove_value(value **values, size_t *count, size_t index)
{
    (*count)--;
    memmove(&values[index], &values[index + 1], (*count - index) * sizeof(value *));
}

static void stop_carrying(weft_node *loop, graph *body, size_t carried)
{
    const size_t input = LOOP_CARRIED_INPUT + carried;
    const size_t output = LOOP_CARRIED_OUTPUT + carried;
    value_replace(body->inputs[input], loop->inputs[input]);
    value_replace(loop->outputs[carried], loop->inputs[input]);
    value_drop_use(&loop->inputs[input]);
    value_drop_use(&body->outputs[output]);
    remove_value(loop->inputs, &loop->input_count, input);
    remove_value(loop->outputs, &loop->output_count, carried);
    remove_value(body->inputs, &body->input_count, input);
    remove_value(body->outputs, &body->output_count, output);

    const weft_port **ports = (const weft_port **)body->declared;
    memmove(&ports[output], &ports[output + 1],
            (body->output_count - output) * sizeof(weft_port *));
}

bool is_surely_present(const value *read)
{
    const weft_node *producer = read->producer;
    return !read->is_optional || read->stays_present ||
           (producer != NULL && node_is(producer, "Optional") && producer->input_count == 1);
}

/* An optional that is there at first may be filled again by every trip. */
static void note_if_present(const weft_node *loop, const graph *body, size_t carried)
{
    const size_t input = LOOP_CARRIED_INPUT + carried;
    const weft_node *last = origin_of(body->outputs[LOOP_CARRIED_OUTPUT + carried], body)->producer;
    body->inputs[input]->stays_present = is_surely_present(loop->inputs[input]) && last != NULL &&
                                         node_is(last, "Optional") && last->input_count == 1;
}

void simplify_carried(weft_node *node)
{
    graph *body = loop_body(node);
    for (size_t carried = body != NULL ? body->input_count - LOOP_CARRIED_INPUT : 0; carried > 0;) {
        carried--;
        if (is_invariant(node, carried)) {
            stop_carrying(node, body, carried);
        } else {
            note_if_present(node, body, carried);
        }
    }
}

/* ---- The trip counter ---- */

static bool is_scalar_counter(const value *read)
{
    const graph *scope = read != NULL ? read->owner : NULL;
    return scope != NULL && scope->holder != NULL && loop_body(scope->holder) == scope &&
           scope->inputs[0] == read && !read->is_declared_vector;
}

void simplify_gather(weft_node *node)
{
    if (node_is(node, "Gather") && node->input_count == 2 && is_scalar_counter(node->inputs[1])) {
        node->fused = node->op;
        node->domain = WEFT_DOMAIN;
        node->op = "Frame";
        node->opset = WEFT_OPSET;
    }
}
