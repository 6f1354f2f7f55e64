#include "core/graph/flows.h"

#include "core/graph/place.h"
#include "core/runtime/control.h"

typedef struct visitor {
    flow_fn *visit;
    void *user;
} visitor;

static void flow(visitor self, value *from, value *to)
{
    if (from != NULL && to != NULL) {
        self.visit(self.user, from, to);
    }
}

static void visit_loop(visitor self, const weft_node *node, const graph *body)
{
    for (size_t i = LOOP_CARRIED_INPUT; i < node->input_count; i++) {
        size_t carried = i - LOOP_CARRIED_INPUT;
        flow(self, node->inputs[i], body->inputs[i]);
        flow(self, body->outputs[LOOP_CARRIED_OUTPUT + carried], body->inputs[i]);
        flow(self, node->inputs[i], carried < node->output_count ? node->outputs[carried] : NULL);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        flow(self, body->outputs[LOOP_CARRIED_OUTPUT + i], node->outputs[i]);
    }
}

void node_visit_flows(const weft_node *node, flow_fn *visit, void *user)
{
    const visitor self = {visit, user};
    const builtin *row = node->placement->builtin;
    if (row == NULL || row->kind == BUILTIN_SHAPE || row->only_counts) {
        return;
    }
    if (row->kind == BUILTIN_LOOP) {
        visit_loop(self, node, builtin_body(row, node, 0));
        return;
    }
    for (size_t output = 0; output < node->output_count; output++) {
        for (size_t i = 0; builtin_body(row, node, i) != NULL; i++) {
            flow(self, builtin_body(row, node, i)->outputs[output], node->outputs[output]);
        }
        for (size_t i = 0; i < node->input_count; i++) {
            if (builtin_leaves_in_place(row, i)) {
                flow(self, node->inputs[i], node->outputs[output]);
            }
        }
    }
}
