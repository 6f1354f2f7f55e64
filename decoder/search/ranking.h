/* The best few of many scored items, and the scoring of an ensemble's logits into them. */
#ifndef DECODER_SEARCH_RANKING_H
#define DECODER_SEARCH_RANKING_H

#include <weft/weft.h>

typedef struct ranked {
    double score;
    size_t index;
} ranked;

typedef struct ranking {
    size_t capacity; /* at least 1 */
    size_t count;
    ranked *items; /* the best first; of equal scores, the one offered first */
} ranking;

/* The score that an item must beat to get in. */
double ranking_threshold(const ranking *best);

void ranking_offer(ranking *best, double score, size_t index);

/* One member's logits, [rows, columns]. */
typedef struct weighted_logits {
    const float *data;
    double weight;
} weighted_logits;

/* The logarithm of the sum of exponentials: -inf if all are masked, NaN if one is NaN or +inf. */
double log_sum_exp(const float *logits, size_t count);

/*
 * Offers each column of one row, with the index row * columns + column. Its score is `base` plus
 * the weighted sum of the logits. Log-softmax only shifts a row, so the caller puts that in `base`
 * and no log-probability is ever stored.
 */
void ranking_offer_row(ranking *best, const weighted_logits *members, size_t member_count,
                       size_t row, size_t columns, double base);

#endif
