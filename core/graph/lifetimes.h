/* How long each value of a placed graph lives. */
#ifndef CORE_GRAPH_LIFETIMES_H
#define CORE_GRAPH_LIFETIMES_H

#include "core/model/model.h"

/* Sets `last_reader` and `result`. A read in a subgraph counts as one by the node that holds it.
 */
void mark_lifetimes(graph *top);

#endif
