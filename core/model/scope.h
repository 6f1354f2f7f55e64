/*
 * The names that a graph defines while it is read, and the order of its nodes that follows from
 * who reads them. Each step takes constant time, however deeply graphs are nested.
 */
#ifndef CORE_MODEL_SCOPE_H
#define CORE_MODEL_SCOPE_H

#include "core/model/reader.h"

typedef struct pending_node {
    const Onnx__NodeProto *proto;
    weft_node *node;
    struct dependency *needs; /* the nodes of this graph that it reads, also from its subgraphs */
    struct pending_node *needed_by;
    enum {
        NODE_UNSEEN,
        NODE_WAITING,
        NODE_ORDERED
    } progress;
} pending_node;

typedef struct name_scope {
    model_reader *reader;
    graph *body;
    struct binding *bindings;
    pending_node *nodes;
    size_t node_count;
    pending_node *current; /* the node whose inputs and subgraphs are being read, or NULL */
} name_scope;

/* Makes a value that hides any of that name in outer graphs. `producer` may be NULL. */
weft_status scope_define(name_scope *scope, const char *name, pending_node *producer,
                         value **defined);

/* What this very graph defines under a name, or NULL. */
value *scope_own(const name_scope *scope, const char *name);

/* Finds a name in any enclosing graph, whose current node then depends on the value's producer. */
weft_status scope_read(name_scope *scope, const char *name, value **found);

/* Withdraws the names, and puts the nodes into the graph: as stored, if they can run that way. */
weft_status scope_close(name_scope *scope);

#endif
