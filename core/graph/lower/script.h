/*
 * The notation in which every lowering is written: an operator as other operators.
 *
 *   emit(to, "mean = ReduceMean(x, [%lld]); y = Div(Sub(x, mean), 2.)", axis);
 *
 *   name         an input or output of the node, or an earlier result; any other name is left out
 *   7  %lld      an int64 scalar
 *   0.5  %f      a scalar of the type `real`
 *   [2, n]       an int64 list of such scalars
 *   @axes        the node's list of integers
 *   Op(a, b)     a standard operator, whose name may be %s; ms.Op is one of com.microsoft
 *   key=...      its attribute: a number, a list of numbers, 'text', %s, or the node's own @key
 *   a, b = Op()  several results
 *
 * There are four further forms: If(condition, a, b), Dim(x, axis), Rank(x) and HasRank(x, count).
 * Ranks are unknown at load, so HasRank is a constant only where the graph proves it.
 */
#ifndef CORE_GRAPH_LOWER_SCRIPT_H
#define CORE_GRAPH_LOWER_SCRIPT_H

#include "core/model/model.h"

#define SCRIPT_OPSET 24
#define SCRIPT_NAMES 64

typedef struct lowering {
    model *owner;
    weft_node *node;
    weft_type real; /* it starts as the type of input 0 */

    graph made; /* the nodes so far, whose reads are not counted as uses yet */
    size_t value_count;
    size_t name_count;
    struct named_value {
        weft_string name;
        value *item;
    } names[SCRIPT_NAMES];

    weft_status status; /* after a failure, nothing more is done */
    const char *refusal;
} lowering;

/* Statements have ";" between them. The arguments are never printed, so no locale matters. */
void emit(lowering *to, const char *text, ...) WEFT_PRINTF(2, 3);

/* Leaves the node to nobody, and says why. */
void refuse(lowering *to, const char *format, ...) WEFT_PRINTF(2, 3);

/* NULL if the name is left out. */
value *named(const lowering *to, weft_string name);
void give_name(lowering *to, weft_string name, value *item);

#endif
