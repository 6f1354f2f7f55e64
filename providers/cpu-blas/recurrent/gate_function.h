/* The activation functions that a recurrent operator's attributes can name. */
#ifndef CPU_BLAS_RECURRENT_GATE_FUNCTION_H
#define CPU_BLAS_RECURRENT_GATE_FUNCTION_H

#include "providers/cpu-blas/cpu_blas.h"

/* Reads `each` functions for each direction. They stay as they are if the node names none. */
weft_status read_gate_functions(const weft_node *node, gate_function *functions, size_t each,
                                size_t directions);

double apply_gate_function(const gate_function *function, double x);

#endif
