/*
 * The scores of one hypothesis's continuations, for weft.Select.
 *
 * No score is stored. One pass over the logits gives each member's log-sum-exp, and for each block
 * of columns a bound on its scores. The few blocks whose bound is high enough are scored later.
 */
#ifndef CPU_BLAS_OPS_TOKEN_SCORES_H
#define CPU_BLAS_OPS_TOKEN_SCORES_H

#include "providers/common/ops/select.h"
#include "providers/cpu-blas/cpu_blas.h"

enum {
    SCORE_BLOCK = 256
};

typedef struct weighted_logits {
    const simd_table *simd;
    size_t member_count;
    const weft_tensor *const *members;
    const float *weights;
    size_t columns;
} weighted_logits;

typedef struct token_scores {
    const weighted_logits *logits;
    hypothesis_entry hypothesis;
    factor_entry factors;
    const edit_entry *edits;
    size_t edit_count;
    float *bounds;  /* room for one a block */
    uint8_t *marks; /* and one a column */

    /* From token_scores_survey(). */
    size_t first_column; /* those before it are masked */
    float penalty_origin;
    double offset; /* turns a bound, or a value of token_scores_block(), into a score */
} token_scores;

static inline size_t score_block_count(size_t columns)
{
    return (columns + SCORE_BLOCK - 1) / SCORE_BLOCK;
}

/* Also gives each member's log-sum-exp, and returns the hypothesis's total. */
float token_scores_survey(token_scores *scores, float *log_sums);

/* Fills `values` with a block's scores less the offset, and returns how many there are. */
size_t token_scores_block(const token_scores *scores, size_t block, float *values);

#endif
