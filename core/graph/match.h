/* The matcher in which every fusion is written. */
#ifndef CORE_GRAPH_MATCH_H
#define CORE_GRAPH_MATCH_H

#include "core/model/model.h"

#define MATCH_NAMES 32
#define MATCH_NODES 32
#define TERM_INPUTS 3
#define TERM_FORMS 4

/* What a fusion does with the node that a term matches. */
typedef enum term_role {
    TERM_INNER,  /* replaces it, so nothing outside the pattern may read it */
    TERM_SHARED, /* does its work again, and leaves it to any other readers */
    TERM_CONTEXT /* only relies on its being there */
} term_role;

/*
 * A pattern for one value. Terms that share a name must match the same value, whose form only the
 * first of them checks. Build a deep pattern from static terms: clang-tidy's time grows
 * exponentially with the nesting of initializers.
 */
typedef struct term {
    int name;       /* from 1 to MATCH_NAMES - 1, or 0 for none */
    const char *op; /* that makes it, such as "Add" or "weft.MatMul"; ANY_OP; NULL for any value */
    const struct term *inputs[TERM_INPUTS];
    bool more_inputs; /* the node may have inputs after those */
    term_role role;
    const struct term *forms[TERM_FORMS]; /* in place of `op`: the first of these that fits */
    bool is_number;                       /* a float32 scalar constant near `number` */
    float number;
    bool (*accepts)(const value *candidate); /* a further test, or NULL */
} term;

#define MICROSOFT_DOMAIN "com.microsoft"

/* Any operator that is standard, fused or of that domain. */
#define ANY_OP "*"

/* `op` is written as in a term. */
bool node_has_operator(const weft_node *node, const char *op);

#define ANY(label) (&(const term){.name = (label)})
#define SUCH_THAT(label, test) (&(const term){.name = (label), .accepts = (test)})
#define NUMBER(amount) (&(const term){.is_number = true, .number = (amount)})
#define OP(operator, ...) (&(const term){.op = (operator), .inputs = {__VA_ARGS__}})
#define SHARED_OP(operator, ...)                                                                   \
    (&(const term){.op = (operator), .inputs = {__VA_ARGS__}, .role = TERM_SHARED})
#define EITHER(...) (&(const term){.forms = {__VA_ARGS__}})

typedef struct match {
    value *named[MATCH_NAMES];
    size_t node_count;
    weft_node *nodes[MATCH_NODES]; /* each after the nodes that it reads; the root is last */
    uint32_t shared;               /* a bit for each of them that others may read */
} match;

/*
 * Whether `root` and the nodes before it have the pattern's form, with Add and Mul in either order,
 * and nothing else reads what the inner nodes make.
 */
bool match_pattern(const term *pattern, weft_node *root, match *found);

/* Whether it is a float32 or half constant with one element, and if so that element. */
bool only_float(const value *candidate, float *element);

/* The same, for rank 0. */
bool scalar_constant(const value *candidate, float *element);

/* Whether it is an int64 constant of shape [1], and if so its element. `candidate` may be NULL. */
bool single_integer(const value *candidate, int64_t *element);

#endif
