/*
 * A model's input lives on a device if only that device's kernels read it. A caller's value in that
 * memory is then used where it lies, and one on the host is copied once either way.
 */
#include "core/graph/compile.h"

#include "core/graph/flows.h"
#include "core/graph/place.h"
#include "core/graph/uses.h"

static void want(value *read, provider *device)
{
    if (read == NULL) {
        return;
    }
    read->wanted_on_host |=
        device == NULL || (read->wanted_on != NULL && read->wanted_on != device);
    read->wanted_on = device;
}

/* Elements are wanted wherever what they pass into is. */
static void pass_wish_back(void *user, value *from, value *to)
{
    (void)user;
    if (to->wanted_on != NULL || to->wanted_on_host) {
        want(from, to->wanted_on_host ? NULL : to->wanted_on);
    }
}

static void note_wishes(const weft_node *node)
{
    const placement *where = node->placement;
    const builtin *row = where->builtin;
    for (size_t i = 0; i < node->input_count; i++) {
        if (where->kernel != NULL) {
            bool on_host = input_in_set(where->kernel->shape_inputs, i);
            want(node->inputs[i], on_host ? NULL : memory_of(where->owner));
        } else if (row == NULL || !builtin_leaves_in_place(row, i)) {
            want(node->inputs[i], NULL);
        }
    }
    node_visit_flows(node, pass_wish_back, NULL);
}

static void collect_wishes(const graph *scope)
{
    for (const weft_node *node = scope->last; node != NULL; node = node->previous) {
        note_wishes(node);
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                collect_wishes(node_subgraph(node, i));
                node_visit_flows(node, pass_wish_back, NULL);
            }
        }
    }
}

void choose_input_memory(graph *top)
{
    collect_wishes(top);
    for (size_t i = 0; i < top->input_count; i++) {
        value *input = top->inputs[i];
        if (!input->wanted_on_host && input->fallback == NULL && !input->is_sequence) {
            input->device = input->wanted_on;
        }
    }
}
