/* Replaces a node that no provider takes by others: its function's, or those of a rule. */
#ifndef CORE_GRAPH_LOWER_LOWER_H
#define CORE_GRAPH_LOWER_LOWER_H

#include "core/graph/compile.h"

/*
 * The inputs have their types. If the node is replaced, `*next` becomes the first of the new nodes,
 * whose types are not inferred yet, and `*is_gone` is set.
 */
weft_status lower_node(compiler *job, weft_node *node, weft_node **next, bool *is_gone);

/* Makes a Scan a loop, with the nodes that it needs before it, after it and in its body. */
weft_status lower_scan(compiler *job, weft_node *node);

/* Makes a SequenceMap a Loop, with the nodes that it needs before it and in its body. */
weft_status lower_sequence_map(compiler *job, weft_node *node);

/* The index-th operator with a rule for today's opsets, as a term has it, or NULL past the last. */
const char *lowered_operator(size_t index);

#endif
