/*
 * The rule for a step model that takes the top K itself, as pytorch/translate's do.
 *
 * Such a model always continues K rows, also from a hypothesis that has ended. Those rows are fed
 * back unchanged, as a search exported whole would do, but they never become results.
 */
#include <inttypes.h>
#include <math.h>

#include "decoder/decoder.h"
#include "decoder/search/batch.h"
#include "decoder/status.h"
#include "decoder/step/rows.h"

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

static weft_status take_row(batch_search *search, const selection *chosen, size_t row)
{
    input_beam *beam = search->beams[0];
    int64_t token = integer_at(chosen->tokens, row);
    int64_t parent = integer_at(chosen->parents, row);
    float score = ((const float *)weft_value_data(chosen->scores))[row];
    if (parent < 0 || (size_t)parent >= beam->count) {
        return weft_fail(WEFT_ERROR_MODEL, "parents[%zu] is %" PRId64 ", but there were %zu rows",
                         row, parent, beam->count);
    }
    if (isnan(score) || score == INFINITY) {
        return weft_fail(WEFT_ERROR_MODEL, "scores[%zu] is NaN or +infinity", row);
    }
    if (beam->rows[parent].node != ROW_ENDED) {
        bool ends = false;
        TRY(beam_ends(beam, &beam->rows[parent], token, &ends));
        TRY(beam_extend(beam, &beam->rows[parent], token, score, ends));
        attention_record(search, beam, row);
    }
    if (beam->next_count == row) {
        beam->next[beam->next_count++] =
            (beam_row){.node = ROW_ENDED, .token = token, .score = score};
    }
    return WEFT_OK;
}

weft_status extend_by_selection(batch_search *search)
{
    input_beam *beam = search->beams[0];
    const member_run *run = search->runs[0];
    const char *path = member_about(search->decoder->members[0])->path;
    selection chosen = {member_output(run, ROLE_TOKENS), member_output(run, ROLE_SCORES),
                        member_output(run, ROLE_PARENTS)};
    TRY(failing_in(
        path, check_selection(&chosen, beam->step == 0 ? beam->settings->beams : beam->count)));
    size_t beams = weft_value_count(chosen.tokens);
    if (beam->step == 0) {
        TRY(beam_widen(beam, beams));
    }
    TRY(attention_check(search, beam, beams));

    /* Rewards can raise a score, so the search goes on for as long as any row does. */
    bool any_left = false;
    for (size_t row = 0; row < beams; row++) {
        TRY(failing_in(path, take_row(search, &chosen, row)));
        any_left = any_left || beam->next[row].node != ROW_ENDED;
    }
    beam->next_count = any_left ? beams : 0;
    return WEFT_OK;
}
