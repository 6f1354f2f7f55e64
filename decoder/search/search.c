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

weft_status search_check(const weft_decoder *decoder, const member_input *input,
                         const search_task *task, size_t *most_steps)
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
    TRY(beam_find_limits(decoder, task, &limits));
    *most_steps = limits.most_steps;
    return WEFT_OK;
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
    search->beams = calloc(job->input_count, sizeof *search->beams);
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
static void write_prompts(const batch_search *search, size_t member, const search_task *tasks,
                          id_list *prompts)
{
    const member_facts *first = member_about(search->decoder->members[0]);
    const int64_t start_id = member_about(search->decoder->members[member])->start_id;
    int64_t *ids = (int64_t *)(prompts + search->job->input_count);
    for (size_t i = 0; i < search->job->input_count; i++) {
        prompts[i] = (id_list){tasks[i].prompt.count, ids};
        memcpy(ids, tasks[i].prompt.ids, prompts[i].count * sizeof *ids);
        if (first->has_encoder && ids[0] == first->start_id && start_id >= 0) {
            ids[0] = start_id;
        }
        ids += prompts[i].count;
    }
}

static weft_status begin(batch_search *search, const search_task *tasks, size_t most_rows,
                         size_t most_steps)
{
    size_t size = 0;
    for (size_t i = 0; i < search->job->input_count; i++) {
        size += sizeof(id_list) + tasks[i].prompt.count * sizeof(int64_t);
    }
    id_list *prompts = calloc(size + 1, 1);
    weft_status status = prompts != NULL ? WEFT_OK : out_of_memory();
    for (size_t i = 0; status == WEFT_OK && i < search->decoder->member_count; i++) {
        write_prompts(search, i, tasks, prompts);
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
    TRY(begin(search, &(search_task){.prompt = prompt}, 1, 0));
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
static weft_status reorder(batch_search *search)
{
    size_t count = 0;
    for (size_t input = 0; input < search->job->input_count; input++) {
        const input_beam *beam = &search->beams[input];
        for (size_t row = 0; row < beam->count; row++, count++) {
            search->parents[count] = beam->rows[row].place;
            search->places[count] = count;
        }
    }
    if (follows_step_model(search->decoder)) {
        return WEFT_OK;
    }
    TRY(member_reorder(search->runs[0], search->parents, count, search->places));
    for (size_t i = 0; i < count; i++) {
        search->placed_parents[search->places[i]] = search->parents[i];
    }
    for (size_t i = 1; i < search->decoder->member_count; i++) {
        TRY(member_reorder(search->runs[i], search->placed_parents, count, NULL));
    }
    return WEFT_OK;
}

static weft_status step_members(batch_search *search)
{
    TRY(reserve_rows(search, search->rows));
    TRY(reorder(search));
    const size_t *place = search->places;
    for (size_t input = 0; input < search->job->input_count; input++) {
        const input_beam *beam = &search->beams[input];
        for (beam_row *row = beam->rows; row < beam->rows + beam->count; row++) {
            row->place = *place++;
            search->tokens[row->place] = row->token;
            search->scores[row->place] = (float)row->score;
        }
    }
    const member_rows rows = {search->rows, search->tokens, search->scores};
    for (size_t i = 0; i < search->decoder->member_count; i++) {
        TRY(member_step(search->runs[i], &rows));
    }
    return WEFT_OK;
}

/* Leaves the number of rows that go on in `search->rows`. */
static weft_status choose_rows(batch_search *search)
{
    TRY(follows_step_model(search->decoder) ? extend_by_selection(search)
                                            : extend_by_logits(search));
    search->rows = 0;
    for (size_t input = 0; input < search->job->input_count; input++) {
        input_beam *beam = &search->beams[input];
        if (beam->count > 0) {
            TRY(beam_advance(beam));
        }
        search->rows += beam->count;
    }
    return WEFT_OK;
}

static weft_status take_steps(batch_search *search, const search_task *tasks)
{
    size_t most_rows = 0;
    size_t most_steps = 0;
    for (size_t i = 0; i < search->job->input_count; i++) {
        TRY(beam_init(&search->beams[i], search->decoder, &tasks[i], i));
        const beam_limits *limits = &search->beams[i].limits;
        most_rows += limits->width;
        most_steps = limits->most_steps > most_steps ? limits->most_steps : most_steps;
    }
    for (size_t step = 1; step == 1 || search->rows > 0; step++) {
        weft_status status =
            step == 1 ? begin(search, tasks, most_rows, most_steps - 1) : step_members(search);
        if (status == WEFT_OK) {
            status = choose_rows(search);
        }
        if (status != WEFT_OK) {
            return weft_fail(status, "step %zu: %s", step, weft_last_error());
        }
    }
    return WEFT_OK;
}

weft_status search_run(batch_search *search, const search_task *tasks, search_outcome *outcomes)
{
    weft_status status = take_steps(search, tasks);
    for (size_t i = 0; i < search->job->input_count; i++) {
        outcomes[i] = (search_outcome){0};
        if (status == WEFT_OK) {
            status = beam_outcome(&search->beams[i], &outcomes[i]);
        }
        beam_clear(&search->beams[i]);
    }
    return status;
}
