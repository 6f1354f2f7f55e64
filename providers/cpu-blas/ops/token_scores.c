#include "providers/cpu-blas/ops/token_scores.h"

#include <math.h>
#include <string.h>

#include "providers/common/shape.h"

/* Members whose sums are kept at a time. A larger ensemble takes further passes. */
#define MEMBERS_AT_ONCE 32

enum {
    MARK_NONE,
    MARK_PENALIZED,
    MARK_MASKED
};

/* The sum of exponentials so far is exp(largest) * sum. */
typedef struct exp_total {
    float largest;
    double sum;
} exp_total;

#define EMPTY_TOTAL ((exp_total){-INFINITY, 0})

/* Returns the largest of `values`. */
static float total_add(const simd_table *simd, exp_total *total, const float *values, size_t count)
{
    float largest = simd->largest(values, count);
    if (largest > total->largest) {
        total->sum *= exp((double)total->largest - largest);
        total->largest = largest;
    }
    total->sum += simd->exp_sum(values, count, total->largest > -INFINITY ? total->largest : 0);
    return largest;
}

/* -infinity if all values were, and NaN if one was NaN or +infinity. */
static double total_log(exp_total total)
{
    return total.largest + log(total.sum);
}

static size_t block_size(const token_scores *scores, size_t block)
{
    return at_most(scores->logits->columns - block * SCORE_BLOCK, SCORE_BLOCK);
}

static const float *member_row(const token_scores *scores, size_t member)
{
    const float *rows = scores->logits->members[member]->data;
    return rows + (size_t)scores->hypothesis.row * scores->logits->columns;
}

/* Log-softmax only shifts a row, so the members are mixed before it. */
static void mix(const token_scores *scores, size_t start, size_t count, float *restrict values)
{
    memset(values, 0, count * sizeof *values);
    for (size_t member = 0; member < scores->logits->member_count; member++) {
        const float *restrict logits = member_row(scores, member) + start;
        const float weight = scores->logits->weights[member];
        for (size_t i = 0; i < count; i++) {
            values[i] += weight * logits[i];
        }
    }
}

static float penalized(const token_scores *scores, float value)
{
    float distance = value - scores->penalty_origin;
    float penalty = scores->factors.penalty;
    return scores->penalty_origin + (distance < 0 ? distance * penalty : distance / penalty);
}

size_t token_scores_block(const token_scores *scores, size_t block, float *values)
{
    const size_t start = block * SCORE_BLOCK;
    const size_t count = block_size(scores, block);
    mix(scores, start, count, values);
    for (size_t i = 0; scores->edit_count > 0 && i < count; i++) {
        uint8_t mark = scores->marks[start + i];
        if (mark != MARK_NONE) {
            values[i] = mark == MARK_MASKED ? -INFINITY : penalized(scores, values[i]);
        }
    }
    for (size_t i = 0; i < count && start + i < scores->first_column; i++) {
        values[i] = -INFINITY;
    }
    return count;
}

/* The pass over the logits, for `count` members from `first` on. Returns their share of the shift.
 */
static double read_members(token_scores *scores, size_t first, size_t count, float *log_sums)
{
    const weighted_logits *logits = scores->logits;
    exp_total totals[MEMBERS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        totals[i] = EMPTY_TOTAL;
    }
    for (size_t block = 0; block < score_block_count(logits->columns); block++) {
        const size_t start = block * SCORE_BLOCK;
        const size_t size = block_size(scores, block);
        float largest = 0;
        for (size_t i = 0; i < count; i++) {
            largest =
                total_add(logits->simd, &totals[i], member_row(scores, first + i) + start, size);
        }
        if (logits->member_count == 1) {
            scores->bounds[block] = logits->weights[0] * largest;
        } else if (first == 0) {
            float values[SCORE_BLOCK];
            mix(scores, start, size, values);
            scores->bounds[block] = logits->simd->largest(values, size);
        }
    }
    double shift = 0;
    for (size_t i = 0; i < count; i++) {
        double log_sum = total_log(totals[i]);
        log_sums[first + i] = (float)log_sum;
        shift += logits->weights[first + i] * log_sum;
    }
    return shift;
}

static void mark_penalized(token_scores *scores, size_t first, size_t end)
{
    for (size_t column = first; column < end; column++) {
        if (scores->marks[column] == MARK_NONE) {
            scores->marks[column] = MARK_PENALIZED;
            float value = 0;
            mix(scores, column, 1, &value);
            float *bound = &scores->bounds[column / SCORE_BLOCK];
            *bound = fmaxf(*bound, penalized(scores, value));
        }
    }
}

static void mark_masked(token_scores *scores, size_t first, size_t end)
{
    memset(scores->marks + first, MARK_MASKED, end - first);
    for (size_t block = score_block_count(first); block < end / SCORE_BLOCK; block++) {
        scores->bounds[block] = -INFINITY;
    }
}

static void mark_edits(token_scores *scores)
{
    memset(scores->marks, MARK_NONE, scores->logits->columns);
    for (size_t i = 0; i < scores->edit_count; i++) {
        const edit_entry *edit = &scores->edits[i];
        (edit->penalizes ? mark_penalized : mark_masked)(scores, (size_t)edit->first,
                                                         (size_t)edit->end);
    }
}

/* log(sum(exp((value - shift) / temperature))) over the columns from `first` on. */
static double log_total(const token_scores *scores, size_t first, double shift, float temperature)
{
    const float centre = (float)shift;
    exp_total total = EMPTY_TOTAL;
    for (size_t block = first / SCORE_BLOCK; block < score_block_count(scores->logits->columns);
         block++) {
        float values[SCORE_BLOCK];
        const size_t count = token_scores_block(scores, block, values);
        const size_t skipped = block == first / SCORE_BLOCK ? first % SCORE_BLOCK : 0;
        for (size_t i = skipped; i < count; i++) {
            values[i] = (values[i] - centre) / temperature;
        }
        total_add(scores->logits->simd, &total, values + skipped, count - skipped);
    }
    return total_log(total) + (centre - shift) / temperature;
}

/* Whether the columns from `split` on together outweigh each one before it. */
static bool tail_wins(const token_scores *scores, size_t split, double shift)
{
    const double tail = log_total(scores, split, shift, 1) + shift;
    for (size_t block = 0; block < score_block_count(split); block++) {
        if (scores->bounds[block] >= tail) {
            float values[SCORE_BLOCK];
            size_t count = token_scores_block(scores, block, values);
            count = at_most(count, split - block * SCORE_BLOCK);
            if (scores->logits->simd->largest(values, count) >= tail) {
                return false;
            }
        }
    }
    return true;
}

float token_scores_survey(token_scores *scores, float *log_sums)
{
    const size_t members = scores->logits->member_count;
    const int64_t flags = scores->hypothesis.flags;
    double shift = 0;
    for (size_t first = 0; first < members; first += MEMBERS_AT_ONCE) {
        shift += read_members(scores, first, at_most(members - first, MEMBERS_AT_ONCE), log_sums);
    }
    if (!isfinite((float)shift)) {
        scores->offset = -INFINITY;
        return -INFINITY;
    }
    scores->penalty_origin = (flags & PENALIZE_LOGITS) != 0 ? 0 : (float)shift;
    scores->first_column = 0;
    if (scores->edit_count > 0) {
        mark_edits(scores);
    }
    const size_t split = (size_t)scores->hypothesis.split;
    if (split > 0 && tail_wins(scores, split, shift)) {
        scores->first_column = split;
    }
    double total = 0;
    if ((flags & (GIVE_TOTAL | SUBTRACT_TOTAL)) != 0) {
        total = log_total(scores, scores->first_column, shift, scores->factors.temperature);
    }
    bool subtracts = (flags & SUBTRACT_TOTAL) != 0 && isfinite(total);
    scores->offset = scores->factors.score - shift - (subtracts ? total : 0);
    return (float)total;
}
