/* The rule for step models that return logits. */
#include <math.h>

#include "decoder/search/beam.h"
#include "decoder/search/rows.h"
#include "decoder/status.h"

static bool same_integers(const weft_value *a, const weft_value *b)
{
    if (a == NULL || b == NULL) {
        return a == b;
    }
    bool same = weft_value_count(a) == weft_value_count(b);
    for (size_t i = 0; same && i < weft_value_count(a); i++) {
        same = integer_at(a, i) == integer_at(b, i);
    }
    return same;
}

static weft_status check_shortlist(const beam_search *search, const member_run *run, size_t columns)
{
    const weft_value *shortlist = member_output(run, ROLE_SHORTLIST);
    if (shortlist != NULL) {
        TRY(failing_in("the shortlist", integers_check(shortlist)));
        if (weft_value_count(shortlist) != columns) {
            return weft_fail(WEFT_ERROR_MODEL, "the logits have %zu columns, but the shortlist %zu",
                             columns, weft_value_count(shortlist));
        }
    }
    if (search->front.timestep == 0 &&
        !same_integers(shortlist, member_output(&search->runs[0], ROLE_SHORTLIST))) {
        return weft_fail(WEFT_ERROR_MODEL, "the shortlist differs from that of %s",
                         search->runs[0].member->step_path);
    }
    return WEFT_OK;
}

/* `*columns` is 0 for the first member, which sets it for the rest. */
static weft_status read_logits(beam_search *search, size_t member, size_t *columns)
{
    const member_run *run = &search->runs[member];
    const weft_value *logits = member_output(run, ROLE_LOGITS);
    size_t rank = weft_value_rank(logits);
    size_t count = weft_value_count(logits);
    size_t found = rank > 0 ? (size_t)weft_value_dims(logits)[rank - 1] : 1;
    if (weft_value_type(logits) != WEFT_FLOAT32 || count == 0 ||
        count / found != search->front.rows) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "the logits are %zu of %s in rows of %zu, but should be float32 with one "
                         "row for each of %zu hypotheses",
                         count, weft_type_name(weft_value_type(logits)), found, search->front.rows);
    }
    if (*columns != 0 && found != *columns) {
        return weft_fail(WEFT_ERROR_MODEL, "the logits have %zu columns, but those of %s have %zu",
                         found, search->runs[0].member->step_path, *columns);
    }
    *columns = found;
    search->logits[member] = (weighted_logits){weft_value_data(logits), run->member->weight};
    TRY(check_shortlist(search, run, found));
    if (member_output(run, ROLE_SHORTLIST) == NULL && (size_t)search->settings.end_id >= found) {
        return weft_fail(WEFT_ERROR_CONFIG, "end_id is %zu, but the logits have only %zu columns",
                         (size_t)search->settings.end_id, found);
    }
    return WEFT_OK;
}

static weft_status rank_row(beam_search *search, size_t row, size_t columns)
{
    double base = search->front.scores[row];
    for (size_t i = 0; i < search->member_count; i++) {
        double normaliser = log_sum_exp(search->logits[i].data + row * columns, columns);
        if (isnan(normaliser)) {
            return weft_fail(WEFT_ERROR_MODEL, "%s: row %zu of the logits holds NaN or +infinity",
                             search->runs[i].member->step_path, row);
        }
        if (isinf(normaliser)) {
            return WEFT_OK; /* every continuation is masked */
        }
        base -= search->logits[i].weight * normaliser;
    }
    ranking_offer_row(&search->candidates, search->logits, search->member_count, row, columns,
                      base);
    return WEFT_OK;
}

/* The best candidates that go on fill the beam. One that ends counts if it would have been in. */
static weft_status take_candidates(beam_search *search, size_t columns)
{
    const weft_value *shortlist = member_output(&search->runs[0], ROLE_SHORTLIST);
    beam_front *front = &search->front;
    size_t beams = search->settings.beams;
    front->rows = 0;
    for (size_t rank = 0; rank < search->candidates.count && front->rows < beams; rank++) {
        ranked candidate = search->candidates.items[rank];
        size_t parent = candidate.index / columns;
        size_t column = candidate.index % columns;
        int64_t token = shortlist != NULL ? integer_at(shortlist, column) : (int64_t)column;
        bool ends = beam_ends(search, token);
        if (ends && rank >= beams) {
            continue;
        }
        size_t node = 0;
        TRY(beam_record(search, parent, token, parent, &node));
        if (ends) {
            ranking_offer(&search->finished, beam_final_score(search, candidate.score), node);
            continue;
        }
        front->tokens[front->rows] = token;
        front->scores[front->rows] = candidate.score;
        front->parents[front->rows] = parent;
        search->next_nodes[front->rows++] = node;
    }
    return WEFT_OK;
}

weft_status beam_advance_by_logits(beam_search *search)
{
    beam_front *front = &search->front;
    size_t columns = 0;
    TRY(failing_in(search->runs[0].member->step_path, read_logits(search, 0, &columns)));
    for (size_t i = 1; i < search->member_count; i++) {
        TRY(failing_in(search->runs[i].member->step_path, read_logits(search, i, &columns)));
    }
    TRY(beam_check_attention(search, front->rows));
    search->candidates.count = 0;
    for (size_t row = 0; row < front->rows; row++) {
        TRY(rank_row(search, row, columns));
    }
    TRY(take_candidates(search, columns));

    /* Stop once the best row, if it ended now, would not displace a finished hypothesis. */
    if (front->rows > 0 &&
        beam_final_score(search, front->scores[0]) <= ranking_threshold(&search->finished)) {
        front->rows = 0;
    }
    return WEFT_OK;
}
