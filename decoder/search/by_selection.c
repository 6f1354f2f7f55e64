/*
 * The rule for a step model that takes the top K itself, as pytorch/translate's do.
 *
 * Such a model always continues K rows, also from a hypothesis that has ended. Those rows are fed
 * back unchanged, as a search exported whole would do, but they never become results.
 */
#include <inttypes.h>
#include <math.h>

#include "decoder/search/beam.h"
#include "decoder/search/rows.h"
#include "decoder/status.h"

/* In place of the node of a row that can give no result. */
#define ENDED (HISTORY_ROOT - 1)

typedef struct selection {
    const weft_value *tokens;
    const weft_value *scores;
    const weft_value *parents;
} selection;

static weft_status check_selection(const selection *chosen, size_t beams)
{
    TRY(failing_in("the tokens", integers_check(chosen->tokens)));
    TRY(failing_in("the parents", integers_check(chosen->parents)));
    if (weft_value_type(chosen->scores) != WEFT_FLOAT32) {
        return weft_fail(WEFT_ERROR_MODEL, "the scores are %s, not float32",
                         weft_type_name(weft_value_type(chosen->scores)));
    }
    size_t count = weft_value_count(chosen->tokens);
    if (count == 0 || weft_value_count(chosen->scores) != count ||
        weft_value_count(chosen->parents) != count) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "found %zu tokens, %zu scores and %zu parents, not one of each for a beam",
                         count, weft_value_count(chosen->scores),
                         weft_value_count(chosen->parents));
    }
    if (beams != 0 && count != beams) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "beams is %zu, but the model was exported to select %zu", beams, count);
    }
    return WEFT_OK;
}

static weft_status take_row(beam_search *search, const selection *chosen, size_t row)
{
    int64_t token = integer_at(chosen->tokens, row);
    int64_t parent = integer_at(chosen->parents, row);
    float score = ((const float *)weft_value_data(chosen->scores))[row];
    if (parent < 0 || (size_t)parent >= search->front.rows) {
        return weft_fail(WEFT_ERROR_MODEL, "parents[%zu] is %" PRId64 ", but there were %zu rows",
                         row, parent, search->front.rows);
    }
    if (isnan(score) || score == INFINITY) {
        return weft_fail(WEFT_ERROR_MODEL, "scores[%zu] is NaN or +infinity", row);
    }
    search->front.tokens[row] = token;
    search->front.scores[row] = score;
    search->next_nodes[row] = ENDED;
    if (search->nodes[parent] == ENDED) {
        return WEFT_OK;
    }
    size_t node = 0;
    TRY(beam_record(search, (size_t)parent, token, row, &node));
    if (beam_ends(search, token)) {
        ranking_offer(&search->finished, beam_final_score(search, score), node);
    } else {
        search->next_nodes[row] = node;
    }
    return WEFT_OK;
}

weft_status beam_advance_by_selection(beam_search *search)
{
    const member_run *run = &search->runs[0];
    selection chosen = {member_output(run, ROLE_TOKENS), member_output(run, ROLE_SCORES),
                        member_output(run, ROLE_PARENTS)};
    TRY(failing_in(run->member->step_path, check_selection(&chosen, search->settings.beams)));
    size_t beams = weft_value_count(chosen.tokens);
    if (search->front.timestep == 0) {
        search->settings.beams = beams;
        TRY(beam_widen(search));
    }
    TRY(beam_check_attention(search, beams));

    /* Rewards can raise a score, so the search goes on for as long as any row does. */
    bool any_left = false;
    for (size_t row = 0; row < beams; row++) {
        TRY(failing_in(run->member->step_path, take_row(search, &chosen, row)));
        any_left = any_left || search->next_nodes[row] != ENDED;
    }
    search->front.rows = any_left ? beams : 0;
    return WEFT_OK;
}
