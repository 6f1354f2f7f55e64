/* weft.Chain: elementwise operators that run in one pass, and give the bits that they give alone.
 */
#ifndef PROVIDERS_COMMON_OPS_CHAIN_H
#define PROVIDERS_COMMON_OPS_CHAIN_H

#include "providers/common/ops/operation.h"
#include "providers/common/shape.h"
#include "providers/common/types.h"

enum {
    CHAIN_LINKS = 16,
    LINK_INPUTS = 2,
    CHAIN_INPUTS = CHAIN_LINKS + 1,
    CHAIN_VALUES = CHAIN_INPUTS + CHAIN_LINKS
};

typedef struct chain_node {
    node_formula formula;
    size_t input_count;
    size_t inputs[LINK_INPUTS];
} chain_node;

/* Its values are numbered: first the node's inputs, then each link's result. The last is output. */
typedef struct chain_graph {
    size_t input_count;
    size_t link_count;
    chain_node links[CHAIN_LINKS];
} chain_graph;

/* NULL, or why the node is no chain. */
const char *read_chain(const weft_node *node, chain_graph *whole);

#define CHAIN_OPERATOR                                                                             \
    .domain = "weft", .op = "Chain", .last_opset = 1, .required_inputs = 1, .max_outputs = 1

#endif
