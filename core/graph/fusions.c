#include "core/graph/fusions.h"

#include <string.h>

#include "core/runtime/builtin.h"

/* The names that patterns give to values. */
enum {
    X = 1,
    WEIGHTS,
    BIAS,
    SCALE,
    EPSILON,
    CENTRED
};

static bool is_constant(const value *candidate, int32_t rank)
{
    return candidate != NULL && candidate->weights != NULL &&
           candidate->weights->tensor.rank == rank;
}

static bool is_vector(const value *candidate)
{
    return is_constant(candidate, 1);
}

static bool is_matrix(const value *candidate)
{
    return is_constant(candidate, 2);
}

static int64_t last_size(const value *constant_value)
{
    const weft_tensor *tensor = &constant_value->weights->tensor;
    return tensor->dims[tensor->rank - 1];
}

static void add_string(recipe *fused, const char *name, const char *const *text)
{
    fused->attributes[fused->attribute_count++] =
        (attribute){name, ATTRIBUTE_STRING, 1, .strings = text};
}

/* ---- GELU: x/2 * (1 + curve), with the product in any of its three groupings ---- */

#define ERF_CURVE OP("Add", OP("Erf", OP("Div", ANY(X), NUMBER(1.41421356F))), NUMBER(1))
#define ERF_CURVE_BY_PRODUCT OP("Add", OP("Erf", OP("Mul", ANY(X), NUMBER(0.70710678F))), NUMBER(1))
#define CUBIC OP("Add", OP("Mul", OP("Pow", ANY(X), NUMBER(3)), NUMBER(0.044715F)), ANY(X))
#define TANH_CURVE OP("Add", OP("Tanh", OP("Mul", CUBIC, NUMBER(0.79788456F))), NUMBER(1))

#define HALF_OF_PRODUCT(curve) OP("Mul", OP("Mul", curve, ANY(X)), NUMBER(0.5F))
#define HALF_OF_INPUT(curve) OP("Mul", curve, OP("Mul", ANY(X), NUMBER(0.5F)))
#define HALF_OF_CURVE(curve) OP("Mul", OP("Mul", curve, NUMBER(0.5F)), ANY(X))

static bool describe_gelu(const match *found, recipe *fused)
{
    *fused = (recipe){"", "Gelu", 20, .inputs = {found->named[X]}};
    return true;
}

static bool describe_gelu_tanh(const match *found, recipe *fused)
{
    static const char *const approximation = "tanh";
    describe_gelu(found, fused);
    add_string(fused, "approximate", &approximation);
    return true;
}

/* ---- Layer normalisation over the last axis ---- */

static bool is_last_axis_mean(const weft_node *node)
{
    const attribute *listed = node_attribute(node, "axes", ATTRIBUTE_INTS);
    const value *given = node_input(node, 1);
    int64_t axis = 0;
    if (listed != NULL && listed->count == 1) {
        axis = listed->ints[0];
    } else if (is_vector(given) && given->type == WEFT_INT64 && last_size(given) == 1) {
        memcpy(&axis, constant_elements(given->weights), sizeof axis);
    }
    return axis == -1 && node_int(node, "keepdims", 1) == 1;
}

static bool is_scalar(const value *candidate)
{
    float element = 0;
    return scalar_constant(candidate, &element);
}

#define MEAN(of) (&(const term){.op = "ReduceMean", .inputs = {of}, .more_inputs = true})
#define DIFFERENCE (&(const term){CENTRED, "Sub", .inputs = {ANY(X), MEAN(ANY(X))}})
#define DEVIATION                                                                                  \
    OP("Sqrt", OP("Add", MEAN(OP("Pow", ANY(CENTRED), NUMBER(2))), SUCH_THAT(EPSILON, is_scalar)))
#define LAYER_NORM                                                                                 \
    OP("Add", OP("Mul", OP("Div", DIFFERENCE, DEVIATION), SUCH_THAT(SCALE, is_vector)),            \
       SUCH_THAT(BIAS, is_vector))

static bool describe_layer_norm(const match *found, recipe *fused)
{
    for (size_t i = 0; i < found->node_count; i++) {
        if (node_is(found->nodes[i], "ReduceMean") && !is_last_axis_mean(found->nodes[i])) {
            return false;
        }
    }
    *fused = (recipe){"", "LayerNormalization", 17,
                      .inputs = {found->named[X], found->named[SCALE], found->named[BIAS]}};
    scalar_constant(found->named[EPSILON], &fused->number);
    fused->attributes[fused->attribute_count++] =
        (attribute){"epsilon", ATTRIBUTE_FLOAT, 1, .floats = &fused->number};
    return last_size(found->named[SCALE]) == last_size(found->named[BIAS]);
}

/* ---- A bias and an activation after a product ---- */

static bool describe_bias(const match *found, recipe *fused)
{
    *fused = (recipe){WEFT_DOMAIN, "MatMul", WEFT_OPSET,
                      .inputs = {found->named[X], found->named[WEIGHTS], found->named[BIAS]}};
    return found->nodes[0]->attribute_count == 0 &&
           last_size(found->named[WEIGHTS]) == last_size(found->named[BIAS]);
}

static bool is_product(const value *candidate)
{
    const weft_node *node = candidate->producer;
    if (node == NULL || node->input_count > FUSED_INPUTS ||
        node->attribute_count >= FUSED_ATTRIBUTES ||
        node_attribute(node, "activation", ATTRIBUTE_STRING) != NULL) {
        return false;
    }
    if (strcmp(node->op, "MatMul") == 0) {
        return is_matrix(node_input(node, 1));
    }
    return node_is(node, "Gemm") || node_is(node, "Conv");
}

static const char *const *activation_name(const weft_node *node)
{
    static const char *const tanh_gelu = "GeluTanh";
    const attribute *approximate = node_attribute(node, "approximate", ATTRIBUTE_STRING);
    if (approximate == NULL || strcmp(approximate->strings[0], "none") == 0) {
        return &node->op;
    }
    return node_is(node, "Gelu") && strcmp(approximate->strings[0], "tanh") == 0 ? &tanh_gelu
                                                                                 : NULL;
}

static bool describe_activation(const match *found, recipe *fused)
{
    const weft_node *product = found->nodes[0];
    const char *const *name = activation_name(found->nodes[1]);
    *fused =
        (recipe){WEFT_DOMAIN, product->op, WEFT_OPSET, .attribute_count = product->attribute_count};
    for (size_t i = 0; i < product->input_count; i++) {
        fused->inputs[i] = product->inputs[i];
    }
    for (size_t i = 0; i < product->attribute_count; i++) {
        fused->attributes[i] = product->attributes[i];
    }
    add_string(fused, "activation", name);
    return name != NULL;
}

#define AFTER_PRODUCT(activation)                                                                  \
    OP(activation, &(const term){.op = ANY_OP, .accepts = is_product, .more_inputs = true})

/* ---- The tables ---- */

static const fusion compounds[] = {
    {HALF_OF_PRODUCT(ERF_CURVE), describe_gelu},
    {HALF_OF_INPUT(ERF_CURVE), describe_gelu},
    {HALF_OF_CURVE(ERF_CURVE), describe_gelu},
    {HALF_OF_PRODUCT(ERF_CURVE_BY_PRODUCT), describe_gelu},
    {HALF_OF_INPUT(ERF_CURVE_BY_PRODUCT), describe_gelu},
    {HALF_OF_CURVE(ERF_CURVE_BY_PRODUCT), describe_gelu},
    {HALF_OF_PRODUCT(TANH_CURVE), describe_gelu_tanh},
    {HALF_OF_INPUT(TANH_CURVE), describe_gelu_tanh},
    {HALF_OF_CURVE(TANH_CURVE), describe_gelu_tanh},
    {LAYER_NORM, describe_layer_norm},
    {NULL, NULL},
};

static const fusion epilogues[] = {
    {OP("Add", OP("MatMul", ANY(X), SUCH_THAT(WEIGHTS, is_matrix)), SUCH_THAT(BIAS, is_vector)),
     describe_bias},
    {AFTER_PRODUCT("Relu"), describe_activation},
    {AFTER_PRODUCT("Sigmoid"), describe_activation},
    {AFTER_PRODUCT("Tanh"), describe_activation},
    {AFTER_PRODUCT("Gelu"), describe_activation},
    {NULL, NULL},
};

const fusion *const fusion_rounds[FUSION_ROUNDS] = {compounds, epilogues};
