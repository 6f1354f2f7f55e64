#include "decoder/search/ranking.h"

#include <math.h>

/* Columns that are mixed at a time: few enough for the stack and the first-level cache. */
#define BLOCK 256

/* A million terms this far below the largest add less to a sum than float32 can show. */
#define NEGLIGIBLE (-32.0f)

double ranking_threshold(const ranking *best)
{
    return best->count < best->capacity ? -INFINITY : best->items[best->count - 1].score;
}

void ranking_offer(ranking *best, double score, size_t index)
{
    if (!(score > ranking_threshold(best))) {
        return;
    }
    size_t place = best->count < best->capacity ? best->count++ : best->count - 1;
    for (; place > 0 && best->items[place - 1].score < score; place--) {
        best->items[place] = best->items[place - 1];
    }
    best->items[place] = (ranked){score, index};
}

double log_sum_exp(const float *logits, size_t count)
{
    float largest = -INFINITY;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        float logit = logits[i];
        if (logit > largest) {
            sum = sum * exp((double)largest - logit) + 1;
            largest = logit;
        } else if (logit - largest > NEGLIGIBLE) {
            sum += expf(logit - largest);
        } else if (isnan(logit)) {
            return NAN;
        }
    }
    return largest == INFINITY ? NAN : largest + log(sum);
}

void ranking_offer_row(ranking *best, const weighted_logits *members, size_t member_count,
                       size_t row, size_t columns, double base)
{
    double threshold = ranking_threshold(best);
    for (size_t start = row * columns, end = start + columns; start < end; start += BLOCK) {
        size_t count = end - start < BLOCK ? end - start : BLOCK;
        double scores[BLOCK];
        for (size_t i = 0; i < count; i++) {
            scores[i] = base;
        }
        for (size_t member = 0; member < member_count; member++) {
            const float *logits = members[member].data + start;
            double weight = members[member].weight;
            for (size_t i = 0; i < count; i++) {
                scores[i] += weight * logits[i];
            }
        }
        for (size_t i = 0; i < count; i++) {
            if (scores[i] > threshold) {
                ranking_offer(best, scores[i], start + i);
                threshold = ranking_threshold(best);
            }
        }
    }
}
