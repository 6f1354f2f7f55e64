#include "decoder/search/beam.h"

#include <math.h>
#include <stdlib.h>

#include "decoder/status.h"

static void free_rows(beam_search *search)
{
    free(search->front.tokens);
    free(search->front.scores);
    free(search->front.parents);
    free(search->nodes);
    free(search->next_nodes);
}

/* Makes room for `rows`, and puts the start token in the first. */
static weft_status reset_rows(beam_search *search, size_t rows)
{
    beam_front *front = &search->front;
    free_rows(search);
    front->tokens = calloc(rows, sizeof *front->tokens);
    front->scores = calloc(rows, sizeof *front->scores);
    front->parents = calloc(rows, sizeof *front->parents);
    search->nodes = calloc(rows, sizeof *search->nodes);
    search->next_nodes = calloc(rows, sizeof *search->next_nodes);
    if (front->tokens == NULL || front->scores == NULL || front->parents == NULL ||
        search->nodes == NULL || search->next_nodes == NULL) {
        return out_of_memory();
    }
    front->rows = 1;
    front->tokens[0] = search->settings.start_id;
    search->nodes[0] = HISTORY_ROOT;
    return WEFT_OK;
}

weft_status beam_widen(beam_search *search)
{
    return reset_rows(search, search->settings.beams);
}

static weft_status ranking_init(ranking *best, size_t capacity)
{
    *best = (ranking){.capacity = capacity, .items = calloc(capacity, sizeof(ranked))};
    return best->items != NULL ? WEFT_OK : out_of_memory();
}

/* A step model that selects shows its number of beams only by running. */
static weft_status prepare(beam_search *search, bool selects)
{
    search_settings *settings = &search->settings;
    if (selects) {
        TRY(ranking_init(&search->finished, settings->n_best));
        return reset_rows(search, 1);
    }
    if (settings->beams == 0) {
        settings->beams = settings->n_best > DEFAULT_BEAMS ? settings->n_best : DEFAULT_BEAMS;
    }
    if (settings->n_best > settings->beams) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "n_best is %zu, but beams is only %zu",
                         settings->n_best, settings->beams);
    }
    search->logits = calloc(search->member_count, sizeof *search->logits);
    if (search->logits == NULL) {
        return out_of_memory();
    }
    /* Each row has one end token, so twice the beams leave enough candidates that go on. */
    TRY(ranking_init(&search->candidates, 2 * settings->beams));
    /* Without a length penalty the stopping rule is exact, and need not wait for more results. */
    TRY(ranking_init(&search->finished,
                     settings->length_penalty == 0 ? settings->n_best : settings->beams));
    return beam_widen(search);
}

static weft_status check_attention(const weft_value *attention, size_t rows, size_t *width)
{
    size_t count = weft_value_count(attention);
    if (*width == 0) {
        *width = count / rows;
    }
    if (weft_value_type(attention) != WEFT_FLOAT32 || count == 0 || count != rows * *width) {
        return weft_fail(WEFT_ERROR_MODEL,
                         "the attention is %zu of %s, not %zu rows of %zu float32 weights", count,
                         weft_type_name(weft_value_type(attention)), rows, *width);
    }
    return WEFT_OK;
}

weft_status beam_check_attention(beam_search *search, size_t rows)
{
    if (!search->settings.want_attention) {
        return WEFT_OK;
    }
    for (size_t i = 0; i < search->member_count; i++) {
        const weft_value *attention = member_output(&search->runs[i], ROLE_ATTENTION);
        if (attention != NULL) {
            TRY(failing_in(search->runs[i].member->step_path,
                           check_attention(attention, rows, &search->history.attention_width)));
        }
    }
    if (search->history.attention_width == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "attention was asked for, but step_outputs has no such role");
    }
    return WEFT_OK;
}

/* The weighted mean over the members that give attention. */
static void mix_attention(const beam_search *search, size_t row, float *mean)
{
    size_t width = search->history.attention_width;
    double total = 0;
    for (size_t i = 0; i < search->member_count; i++) {
        const weft_value *attention = member_output(&search->runs[i], ROLE_ATTENTION);
        if (attention == NULL) {
            continue;
        }
        const float *weights = (const float *)weft_value_data(attention) + row * width;
        total += search->runs[i].member->weight;
        float share = (float)(search->runs[i].member->weight / total);
        for (size_t column = 0; column < width; column++) {
            mean[column] += share * (weights[column] - mean[column]);
        }
    }
}

weft_status beam_record(beam_search *search, size_t parent, int64_t token, size_t attention_row,
                        size_t *node)
{
    search_history *history = &search->history;
    TRY(history_add(history, search->nodes[parent], token, node));
    if (history->attention_width > 0) {
        mix_attention(search, attention_row, history->attention + *node * history->attention_width);
    }
    return WEFT_OK;
}

bool beam_ends(const beam_search *search, int64_t token)
{
    return token == search->settings.end_id ||
           search->front.timestep + 1 == search->settings.max_new_tokens;
}

double beam_final_score(const beam_search *search, double score)
{
    return score / pow((double)search->front.timestep + 1, search->settings.length_penalty);
}

static weft_status take_step(beam_search *search, bool selects)
{
    for (size_t i = 0; i < search->member_count; i++) {
        TRY(member_step(&search->runs[i], &search->front));
    }
    TRY(selects ? beam_advance_by_selection(search) : beam_advance_by_logits(search));
    size_t *spare = search->nodes;
    search->nodes = search->next_nodes;
    search->next_nodes = spare;
    return WEFT_OK;
}

weft_status beam_run(beam_search *search, ensemble_member *members, size_t member_count,
                     const search_settings *settings, const int64_t *source, size_t source_length)
{
    *search = (beam_search){
        .settings = *settings,
        .runs = calloc(member_count, sizeof(member_run)),
        .front = {.source = source, .source_length = source_length},
    };
    if (search->runs == NULL) {
        return out_of_memory();
    }
    search->member_count = member_count;
    bool selects = members[0].contract.selects;
    TRY(prepare(search, selects));
    for (size_t i = 0; i < member_count; i++) {
        TRY(member_start(&search->runs[i], &members[i], settings->poll, &search->front));
    }
    for (; search->front.rows > 0; search->front.timestep++) {
        weft_status status = take_step(search, selects);
        if (status != WEFT_OK) {
            return weft_fail(status, "step %zu: %s", search->front.timestep + 1, weft_last_error());
        }
    }
    if (search->finished.count == 0) {
        return weft_fail(WEFT_ERROR_MODEL, "no hypothesis ended with a score above -infinity");
    }
    return WEFT_OK;
}

void beam_clear(beam_search *search)
{
    for (size_t i = 0; i < search->member_count; i++) {
        member_finish(&search->runs[i]);
    }
    free(search->runs);
    free_rows(search);
    free(search->candidates.items);
    free(search->logits);
    free(search->finished.items);
    history_clear(&search->history);
    *search = (beam_search){0};
}
