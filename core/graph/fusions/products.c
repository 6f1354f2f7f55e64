/* A bias and an activation after a product. */
#include <string.h>

#include "core/graph/fusions.h"
#include "core/graph/fusions/facts.h"
#include "core/graph/fusions/quantized.h"

enum {
    X = 1,
    WEIGHTS,
    BIAS
};

static bool describe_bias(const match *found, recipe *fused)
{
    *fused = (recipe){WEFT_DOMAIN, "MatMul", WEFT_OPSET,
                      .inputs = {found->named[X], found->named[WEIGHTS], found->named[BIAS]}};
    return last_size(found->named[WEIGHTS]) == last_size(found->named[BIAS]);
}

static bool is_product(const value *candidate)
{
    const weft_node *node = candidate->producer;
    if (node == NULL || !is_unfinished_product(node)) {
        return false;
    }
    if (strcmp(node->op, "MatMul") == 0) {
        return is_matrix(node_input(node, 1));
    }
    return node_is(node, "Gemm") || node_is(node, "Conv") || is_quantized_product(node);
}

static const char *const *activation_name(const weft_node *node)
{
    static const char *const tanh_gelu = "GeluTanh";
    if (node_is(node, "Swish") && node->attribute_count > 0) {
        return NULL; /* it has an alpha */
    }
    const attribute *approximate = node_attribute(node, "approximate", ATTRIBUTE_STRING);
    if (approximate == NULL || strcmp(approximate->strings[0], "none") == 0) {
        return &node->op;
    }
    return node_is(node, "Gelu") && strcmp(approximate->strings[0], "tanh") == 0 ? &tanh_gelu
                                                                                 : NULL;
}

static bool describe_activation(const match *found, recipe *fused)
{
    const char *const *name = activation_name(found->nodes[1]);
    recipe_like(fused, found->nodes[0]);
    recipe_add_string(fused, "activation", name);
    return name != NULL;
}

#define AFTER_PRODUCT(activation)                                                                  \
    OP(activation, &(const term){.op = ANY_OP, .accepts = is_product, .more_inputs = true})

const fusion product_fusions[] = {
    {OP("Add", OP("MatMul", ANY(X), SUCH_THAT(WEIGHTS, is_matrix)), SUCH_THAT(BIAS, is_vector)),
     describe_bias},
    {AFTER_PRODUCT("Relu"), describe_activation},
    {AFTER_PRODUCT("Sigmoid"), describe_activation},
    {AFTER_PRODUCT("Tanh"), describe_activation},
    {AFTER_PRODUCT("Gelu"), describe_activation},
    {AFTER_PRODUCT("Swish"), describe_activation},
    {NULL, NULL},
};
