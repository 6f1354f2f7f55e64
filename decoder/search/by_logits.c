/*
 * The rule for step models that return logits.
 *
 * All beams put one question to the selector. A beam's rows are one group there, and each sample
 * is a group of its own. A beam whose token is forced has nothing to ask.
 */
#include <inttypes.h>

#include "decoder/decoder.h"
#include "decoder/search/batch.h"
#include "decoder/search/rules.h"
#include "decoder/search/sampling.h"
#include "decoder/status.h"

/* How many times as many candidates are asked for, when a sample lies beyond those at hand. */
#define WIDENING 16

/* Where a beam's part of the question begins. */
typedef struct question_part {
    size_t hypothesis;
    size_t group;
} question_part;

static bool asks(const input_beam *beam)
{
    return beam->count > 0 && rules_forced(beam).count == 0;
}

static void skip_part(question_part *part, const input_beam *beam)
{
    if (asks(beam)) {
        part->hypothesis += beam->count;
        part->group += beam->limits.method == METHOD_SAMPLE ? beam->count : 1;
    }
}

/* ---- Asking ---- */

static weft_status check_ids(const token_selector *selector, const char *key, id_list list)
{
    for (size_t i = 0; selector->ids == NULL && i < list.count; i++) {
        if (list.ids[i] >= (int64_t)selector->columns) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "%s is %" PRId64 ", but the logits have only %zu columns", key,
                             list.ids[i], selector->columns);
        }
    }
    return WEFT_OK;
}

static weft_status check_settings(const token_selector *selector, const search_settings *settings)
{
    if (settings->end_id_is_chosen) {
        TRY(check_ids(selector, "end_id", settings->end_id));
    }
    TRY(check_ids(selector, "forced_first_id", settings->forced_first_id));
    return check_ids(selector, "forced_last_id", settings->forced_last_id);
}

static size_t candidates_wanted(const input_beam *beam, size_t columns)
{
    if (beam->limits.method == METHOD_SAMPLE) {
        const size_t count = sample_first_count(beam->settings);
        return count < columns ? count : columns;
    }
    /* Even if every row's best tokens are the end tokens, enough others are left to go on. */
    const size_t each = 1 + beam->settings->end_id.count;
    return beam->limits.method == METHOD_BEAM ? beam->limits.width * each : 1;
}

/* Raises `*k` to the number of candidates that the beam needs. */
static weft_status ask(batch_search *search, size_t input, size_t *k)
{
    token_selector *selector = &search->selector;
    input_beam *beam = &search->beams[input];
    for (size_t i = 0; i < beam->count; i++) {
        TRY(rules_describe(beam, &beam->rows[i], search->job->inputs[input].source, selector));
        if (beam->limits.method == METHOD_SAMPLE || i + 1 == beam->count) {
            TRY(selector_group(selector));
        }
    }
    const size_t wanted = candidates_wanted(beam, selector->columns);
    *k = wanted > *k ? wanted : *k;
    return WEFT_OK;
}

/* The rank of the candidate that a sample goes on with; 0 if it has none. */
static size_t draw(const token_selector *selector, const input_beam *beam, question_part part,
                   size_t row)
{
    const candidate_list candidates = selector_candidates(selector, part.group + row);
    if (candidates.count == 0) {
        return 0;
    }
    return sample_draw(beam->settings, candidates, selector_total(selector, part.hypothesis + row),
                       sample_chance(beam->seed, beam->rows[row].sample, beam->step));
}

static bool all_can_draw(const batch_search *search)
{
    question_part part = {0};
    for (size_t input = 0; input < search->job->input_count; input++) {
        const input_beam *beam = &search->beams[input];
        const bool draws = asks(beam) && beam->limits.method == METHOD_SAMPLE;
        for (size_t row = 0; draws && row < beam->count; row++) {
            if (draw(&search->selector, beam, part, row) == SAMPLE_NEEDS_MORE) {
                return false;
            }
        }
        skip_part(&part, beam);
    }
    return true;
}

static weft_status ask_all(batch_search *search)
{
    token_selector *selector = &search->selector;
    size_t k = 0;
    for (size_t input = 0; input < search->job->input_count; input++) {
        if (asks(&search->beams[input])) {
            TRY(ask(search, input, &k));
        }
    }
    if (k == 0) {
        return WEFT_OK;
    }
    TRY(selector_run(selector, k));
    while (!all_can_draw(search)) {
        k = k < selector->columns / WIDENING ? k * WIDENING : selector->columns;
        TRY(selector_run(selector, k));
    }
    return WEFT_OK;
}

/* ---- Taking the answers ---- */

/* The best candidates that go on fill the beam. One that ends counts if it would have been in. */
static weft_status offer(const batch_search *search, input_beam *beam, size_t rank,
                         const beam_row *parent, int64_t token, double score)
{
    const size_t width = beam->limits.width;
    if (beam->next_count == width || (rank >= width && beam_ends(beam, token))) {
        return WEFT_OK;
    }
    TRY(beam_extend(beam, parent, token, score));
    attention_record(search, beam, parent->place);
    return WEFT_OK;
}

static weft_status take_forced(const batch_search *search, input_beam *beam, id_list forced)
{
    const size_t each = beam->limits.method == METHOD_BEAM ? forced.count : 1;
    for (size_t rank = 0; rank < beam->count * each; rank++) {
        const beam_row *parent = &beam->rows[rank / each];
        TRY(offer(search, beam, rank, parent, forced.ids[rank % each], parent->score));
    }
    return WEFT_OK;
}

static weft_status take_best(const batch_search *search, input_beam *beam, question_part part)
{
    const token_selector *selector = &search->selector;
    const candidate_list candidates = selector_candidates(selector, part.group);
    for (size_t rank = 0; rank < candidates.count; rank++) {
        const int64_t *pick = candidates.picks + 2 * rank;
        TRY(offer(search, beam, rank, &beam->rows[(size_t)pick[0] - part.hypothesis],
                  selector_token(selector, pick[1]), candidates.scores[rank]));
    }
    return WEFT_OK;
}

/* Greedy search and sampling take one token for each row, whose score the selector was not told. */
static weft_status take_one_each(const batch_search *search, input_beam *beam, question_part part)
{
    const token_selector *selector = &search->selector;
    for (size_t row = 0; row < beam->count; row++) {
        const candidate_list candidates = selector_candidates(selector, part.group + row);
        const size_t rank =
            beam->limits.method == METHOD_SAMPLE ? draw(selector, beam, part, row) : 0;
        if (rank < candidates.count) {
            const beam_row *parent = &beam->rows[row];
            TRY(offer(search, beam, 0, parent,
                      selector_token(selector, candidates.picks[2 * rank + 1]),
                      parent->score + candidates.scores[rank]));
        }
    }
    return WEFT_OK;
}

static weft_status take(const batch_search *search, input_beam *beam, question_part part)
{
    if (beam->step == 0) {
        TRY(check_settings(&search->selector, beam->settings));
    }
    TRY(attention_check(search, beam, search->rows));
    if (!asks(beam)) {
        return take_forced(search, beam, rules_forced(beam));
    }
    return (beam->limits.method == METHOD_BEAM ? take_best : take_one_each)(search, beam, part);
}

weft_status extend_by_logits(batch_search *search)
{
    TRY(selector_reset(&search->selector, search->runs, search->rows, search->job->shortlist));
    TRY(ask_all(search));
    question_part part = {0};
    for (size_t input = 0; input < search->job->input_count; input++) {
        input_beam *beam = &search->beams[input];
        if (beam->count > 0) {
            TRY(take(search, beam, part));
        }
        skip_part(&part, beam);
    }
    return WEFT_OK;
}
