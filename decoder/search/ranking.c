#include "decoder/search/ranking.h"

#include <math.h>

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
