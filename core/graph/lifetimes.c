#include "core/graph/lifetimes.h"

#include "core/graph/place.h"
#include "core/graph/uses.h"
#include "core/runtime/control.h"

static void note_reader(void *user, value **read)
{
    weft_node *node = user;
    if ((*read)->weights == NULL && (*read)->owner == node->owner) {
        (*read)->last_reader = node;
    }
}

static void find_last_readers(graph *scope)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        node_visit_reads(node, note_reader, node);
        for (size_t i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NULL) {
                node->outputs[i]->last_reader = node;
            }
        }
        for (size_t i = 0; builtin_body(node->placement->builtin, node, i) != NULL; i++) {
            find_last_readers(builtin_body(node->placement->builtin, node, i));
        }
    }
    for (size_t i = 0; i < scope->output_count; i++) {
        if (scope->outputs[i]->owner == scope) {
            scope->outputs[i]->last_reader = NULL;
        }
    }
}

static void spread_results(const graph *scope);

static void pass_result(const value *view, value *source)
{
    if (view != NULL && view->result != 0) {
        source->result = view->result;
    }
}

/* A run keeps a device's results until it has waited, so a loop would pile up one for each trip. */
static void keep_device_results_inside(const weft_node *loop)
{
    for (size_t i = 0; i < loop->output_count; i++) {
        if (loop->outputs[i]->device != NULL) {
            loop->outputs[i]->result = 0;
        }
    }
}

/* The first `count` outputs of a node are those of its body from `first` on. */
static void spread_into_body(const weft_node *node, const graph *body, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pass_result(node->outputs[i], body->outputs[first + i]);
    }
    spread_results(body);
}

/*
 * A result that is a whole view of another value is computed straight into the caller's memory.
 * This is only a saving: a result that lies anywhere else is copied there at the end.
 */
static void spread_results(const graph *scope)
{
    for (const weft_node *node = scope->last; node != NULL; node = node->previous) {
        const builtin *row = node->placement->builtin;
        if (row == NULL) {
            continue;
        }
        const graph *body = builtin_body(row, node, 0);
        if (row->kind == BUILTIN_IF) {
            spread_into_body(node, body, 0, node->output_count);
            spread_into_body(node, builtin_body(row, node, 1), 0, node->output_count);
        } else if (row->kind == BUILTIN_LOOP) {
            keep_device_results_inside(node);
            spread_into_body(node, body, LOOP_CARRIED_OUTPUT,
                             body->input_count - LOOP_CARRIED_INPUT);
        } else if (row->kind == BUILTIN_RESHAPE || row->kind == BUILTIN_RELABEL) {
            pass_result(node->outputs[0], node->inputs[0]);
        }
    }
}

void mark_lifetimes(graph *top)
{
    find_last_readers(top);
    for (size_t i = 0; i < top->output_count; i++) {
        const value *output = top->outputs[i];
        top->outputs[i]->result =
            is_plain_tensor(output) && output->type != WEFT_STRING ? 1 + i : 0;
    }
    spread_results(top);
}
