/* What the simplifying walk does at each node. Its inputs have their types by then. */
#ifndef CORE_GRAPH_SIMPLIFY_H
#define CORE_GRAPH_SIMPLIFY_H

#include "core/graph/compile.h"

/* Whether it is one of the standard operators that draw numbers. */
bool node_is_random(const weft_node *node);

/* Whether its operator gives the same outputs for the same inputs, and does nothing else. */
bool node_is_deterministic(const weft_node *node);

/* Checks an If or Loop against its bodies, and gives their inputs types. Before the bodies. */
weft_status infer_body_inputs(compiler *job, weft_node *node);

/* Then, for a loop: its body reads a carried value that never changes straight from outside. */
void simplify_carried(weft_node *node);

/* Whether it is no optional, or one that is known to hold something. */
bool is_surely_present(const value *read);

/* Makes a Gather by a trip counter a view. */
void simplify_gather(weft_node *node);

/* Gives a node's outputs their types. After its bodies. */
weft_status infer_types(compiler *job, weft_node *node);

/* The same for an operator that makes or reads a sequence or an optional value. */
weft_status infer_container(weft_node *node);

/* The type with a number that an attribute gives, or WEFT_UNDEFINED. */
weft_type numbered_type(int64_t number);

/* Makes `*read`, if it is a small constant, the first one seen with its content. */
weft_status merge_constant(compiler *job, table *seen, value **read);

/* Deletes the node if an equal one has already run, and otherwise remembers it. */
weft_status merge_node(compiler *job, table *seen, weft_node *node, bool *merged);

/* Deletes a node whose inputs are all constant, and makes its outputs constants. */
weft_status fold_node(compiler *job, weft_node *node);

/* The same for a node whose one output is known to be the scalar true. */
weft_status fold_to_true(compiler *job, weft_node *node);

#endif
