/* What a model may hold. docs/limits.md tells users the same. */
#ifndef CORE_MODEL_LIMITS_H
#define CORE_MODEL_LIMITS_H

#include <stddef.h>

/* Subgraphs and calls of functions within each other. The passes and a run recurse this deep. */
#define MOST_NESTING 64

/* Of all graphs, and with a function's counted at each call. */
#define MOST_NODES 500000

/* Protobuf messages: within each other, where a subgraph takes three, and in one file. */
#define MOST_MESSAGE_DEPTH 200
#define MOST_MESSAGES 10000000

/* What the calls of functions, and likewise folding, may add beyond a multiple of what is stored.
 */
#define MOST_GROWTH_BYTES ((size_t)256 << 20)

#endif
