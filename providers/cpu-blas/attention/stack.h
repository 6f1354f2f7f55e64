/* Reads the matrices of a stack. */
#ifndef CPU_BLAS_ATTENTION_STACK_H
#define CPU_BLAS_ATTENTION_STACK_H

#include "providers/common/stack.h"
#include "providers/cpu-blas/linear/matrix.h"

/* Checks that the rows which a stack chooses exist. */
weft_status check_rows(const matrix_stack *stack);

/* Makes a stack whose shape cuts across its stored matrices readable, by a copy if need be. */
void gather_stack(const weft_call *call, matrix_stack *stack, float *spare);

/*
 * The matrix that meets the one at `position` of `batch`, which is a shape to which the stack
 * broadcasts. An axis of size 1 has the stride 0.
 */
matrix stack_matrix(const matrix_stack *stack, const weft_tensor *batch, size_t position);

#endif
