/* The patterns that become one node. */
#ifndef CORE_GRAPH_FUSIONS_H
#define CORE_GRAPH_FUSIONS_H

#include "core/graph/match.h"

#define FUSED_INPUTS 3
#define FUSED_ATTRIBUTES 12

/* The node that is to replace a match. */
typedef struct recipe {
    const char *domain;
    const char *op;
    int32_t opset;
    value *inputs[FUSED_INPUTS];
    size_t attribute_count;
    attribute attributes[FUSED_ATTRIBUTES];
    float number; /* for an attribute to point at */
} recipe;

typedef struct fusion {
    const term *pattern;

    /* Fills the recipe, or returns false if the match will not do after all. */
    bool (*describe)(const match *found, recipe *fused);
} fusion;

/* Each round ends with a fusion that has no pattern, and sees the nodes that earlier ones made. */
#define FUSION_ROUNDS 2
extern const fusion *const fusion_rounds[FUSION_ROUNDS];

#endif
