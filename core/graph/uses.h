/* Who reads a value. */
#ifndef CORE_GRAPH_USES_H
#define CORE_GRAPH_USES_H

#include "core/model/model.h"

/* `*read` is never NULL, and may be changed. */
typedef void read_fn(void *user, value **read);

/* Each of a node's inputs, and all that its subgraphs read. */
void node_visit_reads(weft_node *node, read_fn *visit, void *user);

/* All that a graph's nodes read, and its outputs. */
void graph_visit_reads(graph *scope, read_fn *visit, void *user);

/* Keep each value's `uses` true as graphs and nodes come and go. */
void graph_add_uses(graph *scope);
void node_add_uses(weft_node *node);
void value_drop_use(value **read);

/* Takes a node out of its graph, and frees the large constants that nothing else reads. */
void node_delete(weft_node *node);

/* From now on, what reads `old` is to read `heir`. follow_replacement() makes it so. */
void value_replace(value *old, value *heir);
void follow_replacement(value **read);

/* Sets each value's `shape_uses`, once. */
void count_shape_uses(graph *scope);

/* Whether no reader needs a value's elements, so that its dims are all that must be computed. */
static inline bool only_shape_is_read(const value *item)
{
    return item != NULL && item->shape_uses > 0 && item->shape_uses == item->uses;
}

/* The subgraph in a node's index-th attribute, or NULL if it is of another kind. */
graph *node_subgraph(const weft_node *node, size_t index);
bool node_has_subgraphs(const weft_node *node);
size_t graph_node_count(const graph *scope);

/* Constants up to this size are cheap to hash and to keep. */
#define SMALL_CONSTANT_BYTES 1024

#endif
