/* The shape of the scores, as it passes through the biases and masks of an attention. */
#ifndef CPU_BLAS_ATTENTION_SCORES_H
#define CPU_BLAS_ATTENTION_SCORES_H

#include "providers/cpu-blas/attention/attention.h"

/* Adds an edit, unless its operand is NULL, and broadcasts the shape `scores` against that. */
weft_status add_edit(attention *job, weft_tensor *scores, const weft_tensor *operand,
                     score_edit_kind kind, float fill);

/*
 * Adds the first edit: Reshape(Reshape(scores, unfolded) + bias, folded), by which models that fold
 * their heads into the batch apply a mask. That nearly always gives back the shape of the scores,
 * and is then a bias like any other. If not, this sets the job's `whole_scores`.
 */
weft_status add_folded_bias(attention *job, weft_tensor *scores, const weft_tensor *bias,
                            shape_request unfolded, shape_request folded);

/* The floats of working memory that settle_operands() needs, or SIZE_MAX if they are too many. */
size_t operand_floats(const attention *job);

/* Makes what attend() cannot read in place. That is nothing, for the shapes of any usual model. */
void settle_operands(const weft_call *call, attention *job, float *spare);

#endif
