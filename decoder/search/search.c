/* The steps of a search: the members run, a rule extends the beams, and the rows move to match. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/search/batch.h"
#include "decoder/status.h"

static bool follows_step_model(const weft_decoder *decoder)
{
    return member_about(decoder->members[0])->selects;
}

bool search_batches(const weft_decoder *decoder)
{
    bool batches = decoder->speech == NULL;
    for (size_t i = 0; i < decoder->member_count; i++) {
        batches &= member_about(decoder->members[i])->batches;
    }
    return batches;
}

bool search_joins_freely(const weft_decoder *decoder)
{
    bool joins = true;
    for (size_t i = 0; i < decoder->member_count; i++) {
        joins &= member_about(decoder->members[i])->joins_freely;
    }
    return joins;
}

weft_status search_check(const weft_decoder *decoder, const member_input *input,
                         const search_task *task)
{
    if (follows_step_model(decoder) && task->prompt.count > 1) {
        return weft_fail(
            WEFT_ERROR_ARGUMENT,
            "a prefix needs a step model that returns logits, but %s selects its tokens",
            member_about(decoder->members[0])->path);
    }
    for (size_t i = 0; i < decoder->member_count; i++) {
        TRY(member_check(decoder->members[i], input, task->prompt));
    }
    beam_limits limits = {0};
    return beam_find_limits(decoder, task, &limits);
}

weft_status search_open(const weft_decoder *decoder, const member_job *job, batch_search **opened)
{
    batch_search *search = calloc(1, sizeof *search);
    *opened = search;
    if (search == NULL) {
        return out_of_memory();
    }
    search->decoder = decoder;
    search->job = job;
    search->runs = calloc(decoder->member_count, sizeof(member_run *));
    search->beams = calloc(job->input_count, sizeof(input_beam *));
    if (search->runs == NULL || search->beams == NULL) {
        return out_of_memory();
    }
    TRY(selector_init(&search->selector, decoder));
    for (size_t i = 0; i < decoder->member_count; i++) {
        TRY(member_encode(decoder->members[i], job, &search->runs[i]));
    }
    return WEFT_OK;
}

void search_free(batch_search *search)
{
    if (search == NULL) {
        return;
    }
    for (size_t i = 0; search->runs != NULL && i < search->decoder->member_count; i++) {
        member_finish(search->runs[i]);
    }
    selector_clear(&search->selector);
    free(search->runs);
    free(search->beams);
    free(search->parents);
    free(search);
}

/* ---- The first step ---- */

/* Copies the prompts. Members may begin them differently, as a fused language model does. */
static void write_prompts(const batch_search *search, size_t member, input_beam *const *beams,
                          id_list *prompts)
{
    const member_facts *first = member_about(search->decoder->members[0]);
    const int64_t start_id = member_about(search->decoder->members[member])->start_id;
    int64_t *ids = (int64_t *)(prompts + search->job->input_count);
    for (size_t i = 0; i < search->job->input_count; i++) {
        prompts[i] = (id_list){beams[i]->task->prompt.count, ids};
        memcpy(ids, beams[i]->task->prompt.ids, prompts[i].count * sizeof *ids);
        if (first->has_encoder && ids[0] == first->start_id && start_id >= 0) {
            ids[0] = start_id;
        }
        ids += prompts[i].count;
    }
}

static weft_status begin(batch_search *search, input_beam *const *beams, size_t most_rows,
                         size_t most_steps)
{
    size_t size = 0;
    for (size_t i = 0; i < search->job->input_count; i++) {
        size += sizeof(id_list) + beams[i]->task->prompt.count * sizeof(int64_t);
    }
    id_list *prompts = calloc(size + 1, 1);
    weft_status status = prompts != NULL ? WEFT_OK : out_of_memory();
    for (size_t i = 0; status == WEFT_OK && i < search->decoder->member_count; i++) {
        write_prompts(search, i, beams, prompts);
        status = member_begin(search->runs[i], prompts, most_rows, most_steps);
    }
    free(prompts);
    search->rows = search->job->input_count;
    return status;
}

weft_status search_peek(batch_search *search, id_list prompt, id_range wanted, float *log_probs)
{
    token_selector *selector = &search->selector;
    const size_t count = (size_t)(wanted.end - wanted.first);
    input_beam *beam = &(input_beam){.task = &(search_task){.prompt = prompt}};
    TRY(begin(search, &beam, 1, 0));
    TRY(selector_take_logits(selector, search->runs, 1, search->job->shortlist));
    TRY(selector_mask(selector, (id_range){0, wanted.first}));
    TRY(selector_mask(selector, (id_range){wanted.end, INT64_MAX}));
    TRY(selector_add(selector, &(select_hypothesis){.penalty = 1, .temperature = 1}));
    TRY(selector_group(selector));
    TRY(selector_run(selector, count));

    for (size_t i = 0; i < count; i++) {
        log_probs[i] = -INFINITY;
    }
    const candidate_list candidates = selector_candidates(selector, 0);
    for (size_t rank = 0; rank < candidates.count; rank++) {
        const int64_t id = selector_token(selector, candidates.picks[2 * rank + 1]);
        log_probs[id - wanted.first] = candidates.scores[rank];
    }
    return WEFT_OK;
}

/* ---- Later steps ---- */

static weft_status reserve_rows(batch_search *search, size_t rows)
{
    if (rows <= search->room) {
        return WEFT_OK;
    }
    size_t *arrays = calloc(rows, 3 * sizeof(size_t) + sizeof(int64_t) + sizeof(float));
    if (arrays == NULL) {
        return out_of_memory();
    }
    free(search->parents);
    search->parents = arrays;
    search->places = arrays + rows;
    search->placed_parents = arrays + 2 * rows;
    search->tokens = (int64_t *)(arrays + 3 * rows);
    search->scores = (float *)(search->tokens + rows);
    search->room = rows;
    return WEFT_OK;
}

/* Fills `places`. The first member picks them, and the others follow. */
static weft_status reorder_members(batch_search *search)
{
    TRY(member_reorder(search->runs[0], search->parents, search->rows, search->places));
    for (size_t i = 0; i < search->rows; i++) {
        search->placed_parents[search->places[i]] = search->parents[i];
    }
    for (size_t i = 1; i < search->decoder->member_count; i++) {
        TRY(member_reorder(search->runs[i], search->placed_parents, search->rows, NULL));
    }
    return WEFT_OK;
}

/* Gives the members a row for each of the beams' rows, and no other. */
static weft_status place_rows(batch_search *search)
{
    size_t rows = 0;
    for (size_t input = 0; input < search->beam_count; input++) {
        rows += search->beams[input]->count;
    }
    TRY(reserve_rows(search, rows));
    search->rows = 0;
    for (size_t input = 0; input < search->beam_count; input++) {
        const input_beam *beam = search->beams[input];
        for (size_t row = 0; row < beam->count; row++, search->rows++) {
            search->parents[search->rows] = beam->rows[row].place;
            search->places[search->rows] = search->rows;
        }
    }
    if (!follows_step_model(search->decoder)) {
        TRY(reorder_members(search));
    }
    const size_t *place = search->places;
    for (size_t input = 0; input < search->beam_count; input++) {
        const input_beam *beam = search->beams[input];
        for (beam_row *row = beam->rows; row < beam->rows + beam->count; row++) {
            row->place = *place++;
            search->tokens[row->place] = row->token;
            search->scores[row->place] = (float)row->score;
        }
    }
    return WEFT_OK;
}

static weft_status step_members(batch_search *search)
{
    TRY(place_rows(search));
    const member_rows rows = {search->rows, search->tokens, search->scores};
    for (size_t i = 0; i < search->decoder->member_count; i++) {
        TRY(member_step(search->runs[i], &rows));
    }
    return WEFT_OK;
}

static weft_status failing_in_step(size_t step, weft_status status)
{
    return status == WEFT_OK ? status : weft_fail(status, "step %zu: %s", step, weft_last_error());
}

static void drop_ended_beams(batch_search *search)
{
    size_t kept = 0;
    for (size_t input = 0; input < search->beam_count; input++) {
        input_beam *beam = search->beams[input];
        if (beam->count > 0 && beam->failure.status == WEFT_OK) {
            search->beams[kept++] = beam;
        }
    }
    search->beam_count = kept;
}

static weft_status choose_rows(batch_search *search)
{
    drop_ended_beams(search);
    if (search->beam_count == 0) {
        return WEFT_OK;
    }
    TRY(follows_step_model(search->decoder) ? extend_by_selection(search)
                                            : extend_by_logits(search));
    for (size_t input = 0; input < search->beam_count; input++) {
        input_beam *beam = search->beams[input];
        const weft_status status = beam_advance(beam);
        failure_keep(&beam->failure, failing_in_step(beam->step, status));
    }
    drop_ended_beams(search);
    return WEFT_OK;
}

/* What the beams may still need. */
typedef struct search_extent {
    size_t rows;
    size_t steps;
} search_extent;

static search_extent extent_of(const batch_search *search)
{
    search_extent most = {0};
    for (size_t input = 0; input < search->beam_count; input++) {
        const input_beam *beam = search->beams[input];
        const size_t steps = beam->limits.most_steps - beam->step;
        most.rows += beam->limits.width;
        most.steps = steps > most.steps ? steps : most.steps;
    }
    return most;
}

weft_status search_begin(batch_search *search, input_beam *const *beams)
{
    search->beam_count = search->job->input_count;
    for (size_t input = 0; input < search->beam_count; input++) {
        search->beams[input] = beams[input];
        for (size_t row = 0; row < beams[input]->count; row++) {
            beams[input]->rows[row].place = input;
        }
    }
    const search_extent most = extent_of(search);
    const weft_status status = begin(search, beams, most.rows, most.steps - 1);
    return failing_in_step(1, status == WEFT_OK ? choose_rows(search) : status);
}

weft_status search_step(batch_search *search)
{
    const size_t step = search->beams[0]->step + 1;
    const weft_status status = step_members(search);
    return failing_in_step(step, status == WEFT_OK ? choose_rows(search) : status);
}

static weft_status search_alone(batch_search *search, input_beam *beam, const search_task *task)
{
    TRY(beam_init(beam, search->decoder, task));
    TRY(search_begin(search, &beam));
    while (search->beam_count > 0) {
        TRY(search_step(search));
    }
    return failure_raise(&beam->failure);
}

weft_status search_run(batch_search *search, const search_task *task, search_outcome *outcome)
{
    input_beam beam;
    *outcome = (search_outcome){0};
    weft_status status = search_alone(search, &beam, task);
    if (status == WEFT_OK) {
        status = beam_outcome(&beam, outcome);
    }
    search->beam_count = 0;
    beam_clear(&beam);
    return status;
}

/* ---- Joining ---- */

bool search_can_join(const batch_search *search, const batch_search *other)
{
    bool can = true;
    for (size_t i = 0; i < search->decoder->member_count; i++) {
        can &= member_can_join(search->runs[i], other->runs[i]);
    }
    return can;
}

weft_status search_join(batch_search *search, const batch_search *other)
{
    input_beam **beams =
        reallocarray(search->beams, search->beam_count + other->beam_count, sizeof(input_beam *));
    if (beams == NULL) {
        return out_of_memory();
    }
    search->beams = beams;
    /* Rows that have ended go first, so that the new ones take their room. */
    TRY(place_rows(search));
    for (size_t input = 0; input < other->beam_count; input++) {
        input_beam *beam = other->beams[input];
        beams[search->beam_count++] = beam;
        for (size_t row = 0; row < beam->count; row++) {
            beam->rows[row].place += search->rows;
        }
    }
    const search_extent most = extent_of(search);
    for (size_t i = 0; i < search->decoder->member_count; i++) {
        TRY(member_join(search->runs[i], other->runs[i], most.rows, most.steps));
    }
    search->rows += other->rows;
    return WEFT_OK;
}
