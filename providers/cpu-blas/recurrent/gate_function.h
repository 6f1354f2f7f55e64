/* The activation functions that a recurrent operator's attributes can name. */
#ifndef CPU_BLAS_RECURRENT_GATE_FUNCTION_H
#define CPU_BLAS_RECURRENT_GATE_FUNCTION_H

#include "providers/cpu-blas/cpu_blas.h"

double apply_gate_function(const gate_function *function, double x);

#endif
