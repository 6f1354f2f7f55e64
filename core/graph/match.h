/* The matcher in which every fusion is written. */
#ifndef CORE_GRAPH_MATCH_H
#define CORE_GRAPH_MATCH_H

#include "core/model/model.h"

#define MATCH_NAMES 8
#define MATCH_NODES 12
#define TERM_INPUTS 2

/* A pattern for one value. Terms that share a name must match the same value. */
typedef struct term {
    int name;       /* from 1 to MATCH_NAMES - 1, or 0 for none */
    const char *op; /* the operator that makes it, ANY_OP, or NULL for any value */
    const struct term *inputs[TERM_INPUTS];
    bool more_inputs; /* the node may have inputs after those */
    bool is_number;   /* a float32 scalar constant near `number` */
    float number;
    bool (*accepts)(const value *candidate); /* a further test, or NULL */
} term;

#define ANY_OP "*"
#define ANY(label) (&(const term){.name = (label)})
#define SUCH_THAT(label, test) (&(const term){.name = (label), .accepts = (test)})
#define NUMBER(amount) (&(const term){.is_number = true, .number = (amount)})
#define OP(operator, ...) (&(const term){.op = (operator), .inputs = {__VA_ARGS__}})

typedef struct match {
    value *named[MATCH_NAMES];
    size_t node_count;
    weft_node *nodes[MATCH_NODES]; /* each after the nodes that it reads; the root is last */
} match;

/*
 * Whether `root` and the nodes before it have the pattern's form, with Add and Mul in either order,
 * and nothing else reads what the inner nodes make.
 */
bool match_pattern(const term *pattern, weft_node *root, match *found);

/* Whether it is a float32 constant of rank 0, and if so its element. */
bool scalar_constant(const value *candidate, float *element);

#endif
