/* What can be done to single elements. Operators are built of these, and a provider computes them.
 */
#ifndef PROVIDERS_COMMON_OPS_OPERATION_H
#define PROVIDERS_COMMON_OPS_OPERATION_H

#include <weft/provider.h>

typedef enum operation {
    OP_COPY, /* the input itself */

    /* Arithmetic on two inputs */
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_MOD,
    OP_POW,
    OP_MIN,
    OP_MAX,
    OP_FMOD,

    /* Functions of one */
    OP_ABS,
    OP_NEG,
    OP_SIGN,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_RECIPROCAL,
    OP_SQRT,
    OP_EXP,
    OP_LOG,
    OP_ERF,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,
    OP_SQUARE,

    /* Activations */
    OP_RELU,
    OP_PRELU,
    OP_LEAKY_RELU,
    OP_THRESHOLDED_RELU,
    OP_ELU,
    OP_SELU,
    OP_CELU,
    OP_GELU,
    OP_SIGMOID,
    OP_HARD_SIGMOID,
    OP_HARD_SWISH,
    OP_SWISH,
    OP_SOFTPLUS,
    OP_SOFTSIGN,
    OP_MISH,
    OP_GELU_TANH,

    /* Those that give a bool */
    OP_EQUAL,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_XOR,
    OP_NOT,
    OP_IS_NAN,
    OP_IS_INF,

    OPERATIONS
} operation;

/* An operation as one node has it. For OP_IS_INF, alpha and beta are the infinities to find, or
 * NaN. */
typedef struct node_formula {
    operation does;
    weft_type type; /* the wide type that the inputs are converted to */
    float alpha;
    float beta;
} node_formula;

#endif
