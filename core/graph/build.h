/* Adds nodes to a graph whose types and uses are known, and keeps them so. */
#ifndef CORE_GRAPH_BUILD_H
#define CORE_GRAPH_BUILD_H

#include "core/model/model.h"

/* Where nodes go: before `node`, or at the end of `scope` if that is NULL. */
typedef struct builder {
    model *owner;
    graph *scope;
    weft_node *node;
} builder;

#define RECIPE_INPUTS 4

/* A node with one output, and with the attribute `number_name` unless that is NULL. */
typedef struct node_recipe {
    const char *op;
    value *inputs[RECIPE_INPUTS];
    bool is_own;    /* of the weft domain */
    weft_type type; /* of the output; that of input 0 if left out */
    const char *number_name;
    int64_t number;
} node_recipe;

/* The output is named after input 0. */
weft_status add_node(builder at, const node_recipe *recipe, value **output);

weft_status build_attribute(model *owner, weft_node *node, attribute added);
weft_status build_int_attribute(model *owner, weft_node *node, const char *name, int64_t number);

/* A Cast that is in no graph yet, or NULL when memory runs out. */
weft_node *build_cast(model *owner, value *from, value *to);

/* An If whose one output is named and typed as `like`. The caller fills in what the branches give.
 */
weft_status build_if(builder at, value *condition, const value *like, value **output);

/* An int64 constant of rank 1. */
weft_status build_integers(builder at, const int64_t *items, size_t count, value **made);

/* A last input of the top graph: an int64 list that is empty unless it is fed. */
weft_status build_list_input(model *owner, const char *name, value **input);

/* Makes a reader read `heir` in the place of `*read`. */
void redirect_read(value **read, value *heir);

/* If an If makes the value: which of its outputs that is. Else -1. */
ptrdiff_t if_output_index(const value *made);

/* Branch 0 or 1 of an If that has been checked. */
graph *if_branch(const weft_node *node, size_t index);

#endif
