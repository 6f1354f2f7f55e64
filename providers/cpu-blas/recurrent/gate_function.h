/* The activation functions that a recurrent operator's attributes can name. */
#ifndef CPU_BLAS_RECURRENT_GATE_FUNCTION_H
#define CPU_BLAS_RECURRENT_GATE_FUNCTION_H

#include "providers/cpu-blas/cpu_blas.h"

typedef enum gate_kind {
    GATE_RELU,
    GATE_TANH,
    GATE_SIGMOID,
    GATE_AFFINE,
    GATE_LEAKY_RELU,
    GATE_THRESHOLDED_RELU,
    GATE_SCALED_TANH,
    GATE_HARD_SIGMOID,
    GATE_ELU,
    GATE_SOFTSIGN,
    GATE_SOFTPLUS
} gate_kind;

typedef struct gate_function {
    gate_kind kind;
    double alpha;
    double beta;
} gate_function;

/* Reads `count` functions. They stay as they are if the node names none. */
weft_status read_gate_functions(const weft_node *node, gate_function *functions, size_t count);

double apply_gate_function(const gate_function *function, double x);

#endif
