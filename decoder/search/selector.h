/*
 * Questions to the weft.Select node, and its answers. The logits stay where they are.
 *
 * Describe each hypothesis by its masks and penalized tokens and then
 * selector_add(). selector_group() makes those since the last call compete. The tables only grow,
 * so that later steps allocate nothing.
 */
#ifndef DECODER_SEARCH_SELECTOR_H
#define DECODER_SEARCH_SELECTOR_H

#include "decoder/search/search.h"
#include "decoder/step/runner.h"

/* The node's inputs before the logits, and its outputs. docs/core-nodes.md describes them. */
enum {
    SELECT_SIZES,
    SELECT_GROUPS,
    SELECT_HYPOTHESES,
    SELECT_FACTORS,
    SELECT_EDITS,
    SELECT_WEIGHTS,
    SELECT_LOGITS
};
enum {
    SELECT_SCORES,
    SELECT_PICKS,
    SELECT_LOG_SUMS,
    SELECT_TOTALS,
    SELECT_OUTPUT_COUNT
};

typedef struct listed_token {
    int64_t id;
    int64_t column;
} listed_token;

typedef struct token_selector {
    const weft_decoder *decoder;
    weft_value **inputs; /* the tables, and then the logits, which are borrowed */
    size_t entries[SELECT_LOGITS];
    weft_value *outputs[SELECT_OUTPUT_COUNT];
    size_t k;

    size_t columns;
    int64_t *ids;        /* of each column; this and the next are NULL without a shortlist */
    listed_token *by_id; /* ascending */
} token_selector;

typedef struct select_hypothesis {
    size_t place;
    float score;
    float penalty;
    float temperature;
    int64_t split; /* as in a token_mask */
    bool penalizes_logits;
    bool wants_total;
    bool renormalizes;
} select_hypothesis;

/* A group's candidates, the best first. Valid until the next run. */
typedef struct candidate_list {
    size_t count;
    const float *scores;
    const int64_t *picks; /* for each a hypothesis, counted over all groups, and a column */
    bool complete;        /* the group's first hypothesis has no others */
} candidate_list;

/* Call selector_clear() whether or not it succeeds. That also takes a zeroed selector. */
weft_status selector_init(token_selector *selector, const weft_decoder *decoder);
void selector_clear(token_selector *selector);

/* Takes the members' logits for `rows` rows, and checks that they agree. */
weft_status selector_take_logits(token_selector *selector, member_run *const *runs, size_t rows,
                                 id_list shortlist);

/* Ids that have no column are passed over. */
weft_status selector_mask(token_selector *selector, id_range range);
weft_status selector_mask_id(token_selector *selector, int64_t id);
weft_status selector_penalize(token_selector *selector, int64_t id);

weft_status selector_add(token_selector *selector, const select_hypothesis *hypothesis);
weft_status selector_group(token_selector *selector);

/* Finds each group's best `k` candidates, and empties the tables for the next question. */
weft_status selector_run(token_selector *selector, size_t k);

candidate_list selector_candidates(const token_selector *selector, size_t group);

/* log(sum(exp(score / temperature))) over the continuations of a hypothesis that wants it. */
float selector_total(const token_selector *selector, size_t hypothesis);

int64_t selector_token(const token_selector *selector, int64_t column);

#endif
