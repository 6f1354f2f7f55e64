/* Lets a float32 kernel run a node of float16 or bfloat16, between Casts. */
#ifndef CORE_GRAPH_WIDEN_H
#define CORE_GRAPH_WIDEN_H

#include "core/model/model.h"

/* The node's half-precision type, if it would mean the same in float32. Else WEFT_UNDEFINED. */
weft_type widenable_type(const weft_node *node);

/* A copy in no graph, with new float32 values for the half ones. NULL when memory runs out. */
weft_node *wide_form(model *owner, const weft_node *node);

/* Rewrites a node that has been placed with a caster, and places the Casts. */
weft_status widen_node(model *owner, weft_node *node);

#endif
