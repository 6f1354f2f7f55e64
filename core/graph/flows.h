/* How elements pass unchanged through the core's own nodes, in whatever memory they lie. */
#ifndef CORE_GRAPH_FLOWS_H
#define CORE_GRAPH_FLOWS_H

#include "core/model/model.h"

/* Neither value is NULL. Either may belong to one of the node's subgraphs. */
typedef void flow_fn(void *user, value *from, value *to);

/* Of a placed node: through a view, into and out of a sequence, out of a branch, round a loop. */
void node_visit_flows(const weft_node *node, flow_fn *visit, void *user);

#endif
