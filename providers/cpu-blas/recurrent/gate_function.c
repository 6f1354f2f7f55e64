#include "providers/cpu-blas/recurrent/gate_function.h"

#include <math.h>
#include <strings.h>

/* The defaults are those of the operators of the same names. */
static const struct known_function {
    const char *name;
    int parameters; /* 1 for alpha, 2 for beta too */
    float alpha;
    float beta;
} known[] = {
    [GATE_RELU] = {"Relu", 0, 0.0F, 0.0F},
    [GATE_TANH] = {"Tanh", 0, 0.0F, 0.0F},
    [GATE_SIGMOID] = {"Sigmoid", 0, 0.0F, 0.0F},
    [GATE_AFFINE] = {"Affine", 2, 1.0F, 0.0F},
    [GATE_LEAKY_RELU] = {"LeakyRelu", 1, 0.01F, 0.0F},
    [GATE_THRESHOLDED_RELU] = {"ThresholdedRelu", 1, 1.0F, 0.0F},
    [GATE_SCALED_TANH] = {"ScaledTanh", 2, 1.0F, 1.0F},
    [GATE_HARD_SIGMOID] = {"HardSigmoid", 2, 0.2F, 0.5F},
    [GATE_ELU] = {"Elu", 1, 1.0F, 0.0F},
    [GATE_SOFTSIGN] = {"Softsign", 0, 0.0F, 0.0F},
    [GATE_SOFTPLUS] = {"Softplus", 0, 0.0F, 0.0F},
};

/* The functions that have a parameter take the values of its attribute in turn. */
typedef struct parameter_list {
    const float *values;
    size_t left;
} parameter_list;

static float take(parameter_list *list, bool wanted, float fallback)
{
    if (!wanted || list->left == 0) {
        return fallback;
    }
    list->left--;
    return *list->values++;
}

weft_status read_gate_functions(const weft_node *node, gate_function *functions, size_t each,
                                size_t directions)
{
    const size_t count = each * directions;
    size_t given = 0;
    const char *const *names = host->attribute_strings(node, "activations", &given);
    if (count == 1 && given == 2) {
        given = 1; /* RNN's default has two names whatever the direction, and files spell it out */
    }
    if (given != 0 && given != count) {
        return host->fail(WEFT_ERROR_MODEL, "activations has %zu names, but needs %zu", given,
                          count);
    }
    parameter_list alphas;
    parameter_list betas;
    alphas.values = host->attribute_floats(node, "activation_alpha", &alphas.left);
    betas.values = host->attribute_floats(node, "activation_beta", &betas.left);
    for (size_t i = 0; i < given; i++) {
        size_t kind = 0;
        while (kind < COUNT_OF(known) && strcasecmp(names[i], known[kind].name) != 0) {
            kind++;
        }
        if (kind == COUNT_OF(known)) {
            return host->fail(
                WEFT_ERROR_MODEL,
                "activations[%zu] is \"%s\", but must be Relu, Tanh, Sigmoid, Affine, "
                "LeakyRelu, ThresholdedRelu, ScaledTanh, HardSigmoid, Elu, Softsign "
                "or Softplus",
                i, names[i]);
        }
        functions[i].kind = (gate_kind)kind;
        functions[i].alpha = take(&alphas, known[kind].parameters >= 1, known[kind].alpha);
        functions[i].beta = take(&betas, known[kind].parameters >= 2, known[kind].beta);
    }
    return WEFT_OK;
}

/* The comparisons are written so that NaN comes through. */
double apply_gate_function(const gate_function *function, double x)
{
    const double alpha = function->alpha;
    const double beta = function->beta;
    const double line = alpha * x + beta;
    switch (function->kind) {
    case GATE_RELU:
        return x < 0.0 ? 0.0 : x;
    case GATE_TANH:
        return tanh(x);
    case GATE_SIGMOID:
        return 1.0 / (1.0 + exp(-x));
    case GATE_AFFINE:
        return line;
    case GATE_LEAKY_RELU:
        return x < 0.0 ? alpha * x : x;
    case GATE_THRESHOLDED_RELU:
        return x < alpha ? 0.0 : x;
    case GATE_SCALED_TANH:
        return alpha * tanh(beta * x);
    case GATE_HARD_SIGMOID:
        return line < 0.0 ? 0.0 : line > 1.0 ? 1.0 : line;
    case GATE_ELU:
        return x < 0.0 ? alpha * expm1(x) : x;
    case GATE_SOFTSIGN:
        return x / (1.0 + fabs(x));
    default:
        return fmax(x, 0.0) + log1p(exp(-fabs(x)));
    }
}
