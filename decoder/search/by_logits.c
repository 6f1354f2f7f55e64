/*
 * The rule for step models that return logits.
 *
 * All beams put one question to the selector. A beam's rows are one group there, and each sample
 * is a group of its own. A beam whose token is forced has nothing to ask. A sample that lies beyond
 * the candidates at hand waits, and asks again for more.
 */
#include <inttypes.h>

#include "decoder/decoder.h"
#include "decoder/search/batch.h"
#include "decoder/search/rules.h"
#include "decoder/search/sampling.h"
#include "decoder/status.h"

/* How many times as many candidates each further question asks for. */
#define WIDENING 16

/* Where a beam's part of the question begins. */
typedef struct question_part {
    size_t hypothesis;
    size_t group;
} question_part;

/* At the first step all samples go on from the same point, so one asks for all. */
static size_t rows_that_ask(const input_beam *beam)
{
    return beam->step == 0 && beam->waiting > 0 ? 1 : beam->waiting;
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
    input_beam *beam = search->beams[input];
    const size_t count = rows_that_ask(beam);
    for (size_t i = 0; i < count; i++) {
        TRY(rules_describe(beam, &beam->rows[i], selector));
        if (beam->limits.method == METHOD_SAMPLE || i + 1 == count) {
            TRY(selector_group(selector));
        }
    }
    const size_t wanted = count > 0 ? candidates_wanted(beam, selector->columns) : 0;
    *k = wanted > *k ? wanted : *k;
    return WEFT_OK;
}

/* ---- Taking the answers ---- */

/* The best candidates that go on fill the beam. One that ends counts if it would have been in. */
static weft_status offer(const batch_search *search, input_beam *beam, size_t rank,
                         const beam_row *parent, int64_t token, double score)
{
    const size_t width = beam->limits.width;
    if (beam->next_count == width) {
        return WEFT_OK;
    }
    bool ends = false;
    TRY(beam_ends(beam, parent, token, &ends));
    if (ends && rank >= width) {
        return WEFT_OK;
    }
    TRY(beam_extend(beam, parent, token, score, ends));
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
    /* Where stops leave the beam short, candidates that another input asked for must not fill it.
     */
    const size_t wanted = candidates_wanted(beam, selector->columns);
    for (size_t rank = 0; rank < candidates.count && rank < wanted; rank++) {
        const int64_t *pick = candidates.picks + 2 * rank;
        TRY(offer(search, beam, rank, &beam->rows[(size_t)pick[0] - part.hypothesis],
                  selector_token(selector, pick[1]), candidates.scores[rank]));
    }
    beam->waiting = 0;
    return WEFT_OK;
}

/* Greedy search and sampling take one token for each row, whose score the selector was not told. */
static weft_status take_one_each(const batch_search *search, input_beam *beam, question_part part)
{
    const token_selector *selector = &search->selector;
    const size_t count = beam->waiting;
    beam->waiting = 0;
    for (size_t row = 0; row < count; row++) {
        const beam_row parent = beam->rows[row];
        const size_t asker = beam->step == 0 ? 0 : row;
        const candidate_list candidates = selector_candidates(selector, part.group + asker);
        size_t rank = 0;
        if (beam->limits.method == METHOD_SAMPLE && candidates.count > 0) {
            rank = sample_draw(beam->settings, candidates,
                               selector_total(selector, part.hypothesis + asker),
                               sample_chance(beam->seed, parent.sample, beam->step));
        }
        if (rank == SAMPLE_NEEDS_MORE) {
            beam->rows[beam->waiting++] = parent;
        } else if (rank < candidates.count) {
            TRY(offer(search, beam, 0, &parent,
                      selector_token(selector, candidates.picks[2 * rank + 1]),
                      parent.score + candidates.scores[rank]));
        }
    }
    return WEFT_OK;
}

/* Sets `*waiting` if any row still does. */
static weft_status take_answers(const batch_search *search, bool *waiting)
{
    question_part part = {0};
    for (size_t input = 0; input < search->beam_count; input++) {
        input_beam *beam = search->beams[input];
        const size_t count = rows_that_ask(beam);
        if (count > 0) {
            const bool competes = beam->limits.method == METHOD_BEAM;
            TRY((competes ? take_best : take_one_each)(search, beam, part));
            part.hypothesis += count;
            part.group += competes ? 1 : count;
            *waiting = *waiting || beam->waiting > 0;
        }
    }
    return WEFT_OK;
}

/* ---- A step ---- */

/* Leaves the rows that have a choice waiting. */
static weft_status open_step(const batch_search *search, input_beam *beam)
{
    if (beam->step == 0) {
        TRY(check_settings(&search->selector, beam->settings));
    }
    TRY(attention_check(search, beam, search->rows));
    const id_list forced = rules_forced(beam);
    beam->waiting = forced.count > 0 ? 0 : beam->count;
    return forced.count > 0 ? take_forced(search, beam, forced) : WEFT_OK;
}

weft_status extend_by_logits(batch_search *search)
{
    token_selector *selector = &search->selector;
    bool waiting = false;
    TRY(selector_take_logits(selector, search->runs, search->rows, search->job->shortlist));
    for (size_t input = 0; input < search->beam_count; input++) {
        TRY(open_step(search, search->beams[input]));
        waiting = waiting || search->beams[input]->waiting > 0;
    }
    for (size_t k = 0; waiting;
         k = k < selector->columns / WIDENING ? k * WIDENING : selector->columns) {
        for (size_t input = 0; input < search->beam_count; input++) {
            TRY(ask(search, input, &k));
        }
        TRY(selector_run(selector, k));
        waiting = false;
        TRY(take_answers(search, &waiting));
    }
    return WEFT_OK;
}
