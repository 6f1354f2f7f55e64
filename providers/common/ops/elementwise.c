#include "providers/common/ops/elementwise.h"

#include <math.h>
#include <string.h>

typedef struct float_attribute {
    const char *name;
    float fallback;
} float_attribute;

/* An operator that applies an operation in the wide type of its first input. */
typedef struct elementwise_op {
    const char *name;
    const char *signature; /* with exactly one letter for each input, unless it is variadic */
    operation does;
    bool variadic;
    float_attribute alpha;
    float_attribute beta;

    /* Optional: suits the formula to a node. Returns NULL, or why it cannot. */
    const char *(*adapt)(const weft_node *node, node_formula *formula);
} elementwise_op;

static const char *adapt_pow(const weft_node *node, node_formula *formula)
{
    if (!is_floating(formula->type) && is_floating(host->input_type(node, 1))) {
        formula->type = WEFT_FLOAT64;
    }
    return NULL;
}

static const char *adapt_mod(const weft_node *node, node_formula *formula)
{
    if (host->attribute_int(node, "fmod", 0) != 0) {
        formula->does = OP_FMOD;
        return NULL;
    }
    return is_floating(formula->type) ? "floating-point inputs need fmod = 1" : NULL;
}

static const char *adapt_gelu(const weft_node *node, node_formula *formula)
{
    const char *approximate = host->attribute_string(node, "approximate", "none");
    if (strcmp(approximate, "tanh") == 0) {
        formula->does = OP_GELU_TANH;
    } else if (strcmp(approximate, "none") != 0) {
        return host->reason("approximate is \"%s\", but must be none or tanh", approximate);
    }
    return NULL;
}

static const char *adapt_is_inf(const weft_node *node, node_formula *formula)
{
    formula->alpha = host->attribute_int(node, "detect_negative", 1) != 0 ? -INFINITY : NAN;
    formula->beta = host->attribute_int(node, "detect_positive", 1) != 0 ? INFINITY : NAN;
    return NULL;
}

static const elementwise_op ops[] = {
    {"Add", "NN>N", .does = OP_ADD},
    {"Sub", "NN>N", .does = OP_SUB},
    {"Mul", "NN>N", .does = OP_MUL},
    {"Div", "NN>N", .does = OP_DIV},
    {"Mod", "NN>N", .does = OP_MOD, .adapt = adapt_mod},
    {"Pow", "Nn>N", .does = OP_POW, .adapt = adapt_pow},
    {"Min", "N>N", .does = OP_MIN, .variadic = true},
    {"Max", "N>N", .does = OP_MAX, .variadic = true},
    {"Sum", "N>N", .does = OP_ADD, .variadic = true},
    {"Mean", "F>F", .does = OP_ADD, .variadic = true},

    {"Abs", "N>N", .does = OP_ABS},
    {"Neg", "N>N", .does = OP_NEG},
    {"Sign", "N>N", .does = OP_SIGN},
    {"Floor", "F>F", .does = OP_FLOOR},
    {"Ceil", "F>F", .does = OP_CEIL},
    {"Round", "F>F", .does = OP_ROUND},
    {"Reciprocal", "F>F", .does = OP_RECIPROCAL},
    {"Sqrt", "F>F", .does = OP_SQRT},
    {"Exp", "F>F", .does = OP_EXP},
    {"Log", "F>F", .does = OP_LOG},
    {"Erf", "F>F", .does = OP_ERF},
    {"Sin", "F>F", .does = OP_SIN},
    {"Cos", "F>F", .does = OP_COS},
    {"Tan", "F>F", .does = OP_TAN},
    {"Asin", "F>F", .does = OP_ASIN},
    {"Acos", "F>F", .does = OP_ACOS},
    {"Atan", "F>F", .does = OP_ATAN},
    {"Sinh", "F>F", .does = OP_SINH},
    {"Cosh", "F>F", .does = OP_COSH},
    {"Tanh", "F>F", .does = OP_TANH},
    {"Asinh", "F>F", .does = OP_ASINH},
    {"Acosh", "F>F", .does = OP_ACOSH},
    {"Atanh", "F>F", .does = OP_ATANH},

    {"Relu", "N>N", .does = OP_RELU},
    {"PRelu", "NN>N", .does = OP_PRELU},
    {"LeakyRelu", "F>F", .does = OP_LEAKY_RELU, .alpha = {"alpha", 0.01f}},
    {"ThresholdedRelu", "F>F", .does = OP_THRESHOLDED_RELU, .alpha = {"alpha", 1}},
    {"Elu", "F>F", .does = OP_ELU, .alpha = {"alpha", 1}},
    {"Selu", "F>F", .does = OP_SELU, .alpha = {"alpha", 1.67326319f},
     .beta = {"gamma", 1.05070102f}},
    {"Celu", "F>F", .does = OP_CELU, .alpha = {"alpha", 1}},
    {"Gelu", "F>F", .does = OP_GELU, .adapt = adapt_gelu},
    {"Sigmoid", "F>F", .does = OP_SIGMOID},
    {"HardSigmoid", "F>F", .does = OP_HARD_SIGMOID, .alpha = {"alpha", 0.2f},
     .beta = {"beta", 0.5f}},
    {"HardSwish", "F>F", .does = OP_HARD_SWISH},
    {"Swish", "F>F", .does = OP_SWISH, .alpha = {"alpha", 1}},
    {"Softplus", "F>F", .does = OP_SOFTPLUS},
    {"Softsign", "F>F", .does = OP_SOFTSIGN},
    {"Mish", "F>F", .does = OP_MISH},

    {"Equal", "AA>b", .does = OP_EQUAL},
    {"Less", "NN>b", .does = OP_LESS},
    {"LessOrEqual", "NN>b", .does = OP_LESS_OR_EQUAL},
    {"Greater", "NN>b", .does = OP_GREATER},
    {"GreaterOrEqual", "NN>b", .does = OP_GREATER_OR_EQUAL},
    {"And", "BB>B", .does = OP_MIN},
    {"Or", "BB>B", .does = OP_MAX},
    {"Xor", "BB>B", .does = OP_XOR},
    {"Not", "B>B", .does = OP_NOT},
    {"IsNaN", "F>b", .does = OP_IS_NAN},
    {"IsInf", "F>b", .does = OP_IS_INF, .adapt = adapt_is_inf},
};

_Static_assert(COUNT_OF(ops) == ELEMENTWISE_OPERATORS, "the header counts the table");

static float read_attribute(const weft_node *node, float_attribute attribute)
{
    return attribute.name != NULL ? host->attribute_float(node, attribute.name, attribute.fallback)
                                  : 0;
}

static bool is_defined(operation does, weft_type type)
{
    if (type == WEFT_UINT64) {
        return does != OP_NEG && does != OP_RELU && does != OP_PRELU;
    }
    return type == WEFT_STRING || wide_type(type) != WEFT_UNDEFINED;
}

const char *read_formula(const weft_node *node, node_formula *formula)
{
    const char *name = host->node_op(node);
    const elementwise_op *op = ops;
    while (strcmp(op->name, name) != 0) {
        if (++op == ops + COUNT_OF(ops)) {
            return host->reason("%s is not an elementwise operator", name);
        }
    }
    const weft_type type = host->input_type(node, 0);
    *formula = (node_formula){op->does, wide_type(type), read_attribute(node, op->alpha),
                              read_attribute(node, op->beta)};
    if (!is_defined(op->does, type)) {
        return host->reason("%s is not defined for %s", name, host->type_name(type));
    }
    return op->adapt != NULL ? op->adapt(node, formula) : NULL;
}

static const char *supports_elementwise(const weft_setup *setup)
{
    const char *reason = supports_signature(setup);
    node_formula formula;
    return reason != NULL ? reason : read_formula(setup->node, &formula);
}

static weft_kernel kernel_of(const elementwise_op *op, const elementwise_code *code)
{
    uint32_t inputs = (uint32_t)strcspn(op->signature, ">");
    weft_kernel kernel = {
        .op = op->name,
        .first_opset = inputs == 2 ? 7 : 0, /* before that, attributes said how to broadcast */
        .required_inputs = inputs,
        .max_outputs = 1,
        .strided_inputs = WEFT_ALL_INPUTS,
        .data = op->signature,
        .supports = supports_elementwise,
        .prepare = code->prepare,
        .reshape = inputs > 1 || op->variadic ? reshape_broadcast : NULL,
        .run = strcmp(op->name, "Mean") == 0 ? code->run_mean : code->run_variadic,
    };
    if (!op->variadic) {
        kernel.max_inputs = inputs;
        kernel.run = code->run;
        for (uint32_t i = 0; i < inputs; i++) {
            bool same_type = op->signature[i] == op->signature[inputs + 1];
            kernel.in_place_inputs |= same_type ? WEFT_INPUT(i) : 0;
        }
    }
    return kernel;
}

void list_elementwise(weft_kernel *kernels, const elementwise_code *code)
{
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        kernels[i] = kernel_of(&ops[i], code);
    }
}
