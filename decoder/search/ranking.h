/* The best few of many scored items. */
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

/* The logarithm of the sum of exponentials: -inf if all are masked, NaN if one is NaN or +inf. */
double log_sum_exp(const float *logits, size_t count);

#endif
