#include "core/graph/compile.h"
#include "core/graph/uses.h"

static bool is_dead(const weft_node *node)
{
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && node->outputs[i]->uses > 0) {
            return false;
        }
    }
    return true;
}

/* Backwards, so that one walk removes whole chains. */
void remove_dead_code(graph *scope)
{
    weft_node *node = scope->last;
    while (node != NULL) {
        weft_node *previous = node->previous;
        if (is_dead(node)) {
            node_delete(node);
        } else {
            for (size_t i = 0; i < node->attribute_count; i++) {
                if (node_subgraph(node, i) != NULL) {
                    remove_dead_code(node_subgraph(node, i));
                }
            }
        }
        node = previous;
    }
}
