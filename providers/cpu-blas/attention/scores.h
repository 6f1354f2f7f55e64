/* The operands of the scores that cannot be read where they lie. */
#ifndef CPU_BLAS_ATTENTION_SCORES_H
#define CPU_BLAS_ATTENTION_SCORES_H

#include "providers/cpu-blas/attention/attention.h"

/* The floats of working memory that settle_operands() needs, or SIZE_MAX if they are too many. */
size_t operand_floats(const attention *job, const multiplier *by);

/* Makes what attend() cannot read in place. That is nothing, for the shapes of any usual model. */
void settle_operands(const weft_call *call, attention *job, const multiplier *by, float *spare);

#endif
