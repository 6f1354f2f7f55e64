#include "core/graph/uses.h"

graph *node_subgraph(const weft_node *node, size_t index)
{
    const attribute *entry = &node->attributes[index];
    return entry->kind == ATTRIBUTE_GRAPH ? entry->body : NULL;
}

bool node_has_subgraphs(const weft_node *node)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (node_subgraph(node, i) != NULL) {
            return true;
        }
    }
    return false;
}

size_t graph_node_count(const graph *scope)
{
    size_t count = 0;
    for (const weft_node *node = scope->first; node != NULL; node = node->next) {
        count++;
    }
    return count;
}

void node_visit_reads(weft_node *node, read_fn *visit, void *user)
{
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL) {
            visit(user, &node->inputs[i]);
        }
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (node_subgraph(node, i) != NULL) {
            graph_visit_reads(node_subgraph(node, i), visit, user);
        }
    }
}

void graph_visit_reads(graph *scope, read_fn *visit, void *user)
{
    for (weft_node *node = scope->first; node != NULL; node = node->next) {
        node_visit_reads(node, visit, user);
    }
    for (size_t i = 0; i < scope->output_count; i++) {
        visit(user, &scope->outputs[i]);
    }
}

void value_replace(value *old, value *heir)
{
    old->replacement = heir;
    heir->uses += old->uses;
    old->uses = 0;
}

void follow_replacement(value **read)
{
    while ((*read)->replacement != NULL) {
        *read = (*read)->replacement;
    }
}

static void add_use(void *user, value **read)
{
    (void)user;
    (*read)->uses++;
}

void value_drop_use(value **read)
{
    follow_replacement(read);
    constant *weights = (*read)->weights;
    if (--(*read)->uses == 0 && weights != NULL &&
        tensor_bytes(&weights->tensor) > SMALL_CONSTANT_BYTES) {
        constant_discard(weights);
    }
}

static void drop_use(void *user, value **read)
{
    (void)user;
    value_drop_use(read);
}

void graph_add_uses(graph *scope)
{
    graph_visit_reads(scope, add_use, NULL);
}

void node_add_uses(weft_node *node)
{
    node_visit_reads(node, add_use, NULL);
}

void node_delete(weft_node *node)
{
    node_visit_reads(node, drop_use, NULL);
    graph_remove(node);
}

/* Backwards, so that all of a value's readers are counted before its producer is met. */
void count_shape_uses(graph *scope)
{
    for (weft_node *node = scope->last; node != NULL; node = node->previous) {
        for (size_t i = 0; i < node->attribute_count; i++) {
            if (node_subgraph(node, i) != NULL) {
                count_shape_uses(node_subgraph(node, i));
            }
        }
        bool passes_shape_on = node_is(node, "Reshape") && node->output_count == 1 &&
                               only_shape_is_read(node->outputs[0]);
        if ((node_is(node, "Shape") || node_is(node, "Size") || passes_shape_on) &&
            node_input(node, 0) != NULL) {
            node->inputs[0]->shape_uses++;
        }
    }
}
