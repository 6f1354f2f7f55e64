#include "providers/cpu-blas/recurrent/gate_function.h"

#include <math.h>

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
