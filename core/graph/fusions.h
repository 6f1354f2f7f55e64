/* The patterns that become one node. */
#ifndef CORE_GRAPH_FUSIONS_H
#define CORE_GRAPH_FUSIONS_H

#include "core/graph/match.h"
#include "core/runtime/builtin.h"

#define FUSED_INPUTS 16
#define FUSED_ATTRIBUTES 12

/* The node that is to replace a match. */
typedef struct recipe {
    const char *domain;
    const char *op;
    int32_t opset;
    value *inputs[FUSED_INPUTS];
    size_t attribute_count;
    attribute attributes[FUSED_ATTRIBUTES];
    union {
        int64_t integer;
        float real;
    } numbers[FUSED_ATTRIBUTES]; /* for the attributes to point at */
} recipe;

/* Whether a product has no activation yet, and a recipe has room for it with one. */
bool is_unfinished_product(const weft_node *node);

/* Starts the weft domain's form of such a product. */
void recipe_like(recipe *fused, const weft_node *product);

void recipe_add_int(recipe *fused, const char *name, int64_t number);
void recipe_add_float(recipe *fused, const char *name, float number);

/* `text` must last as long as the model. */
void recipe_add_string(recipe *fused, const char *name, const char *const *text);

typedef struct fusion {
    const term *pattern;

    /* Fills the recipe, or returns false if the match will not do after all. */
    bool (*describe)(const match *found, recipe *fused);
} fusion;

/* Each table ends with a fusion that has no pattern. */
extern const fusion quantized_fusions[];
extern const fusion activation_fusions[];
extern const fusion layer_norm_fusions[];
extern const fusion rms_norm_fusions[]; /* which are part of a layer norm too */
extern const fusion rotary_fusions[];
extern const fusion mask_fusions[];
extern const fusion merged_attention_fusions[]; /* with the Transpose that merges the heads */
extern const fusion attention_fusions[];
extern const fusion embedding_fusions[];
extern const fusion product_fusions[];

#endif
