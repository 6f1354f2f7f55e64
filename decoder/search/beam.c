#include "decoder/search/beam.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "decoder/decoder.h"
#include "decoder/status.h"

#define DEFAULT_BEAMS 5

/* Below this temperature the likeliest token is all but certain, and quotients lose their digits.
 */
#define COLDEST 1e-5

/* ---- Limits ---- */

static bool draws_samples(const search_settings *settings)
{
    return settings->sample && settings->temperature >= COLDEST;
}

size_t beams_in_force(const search_settings *settings)
{
    if (settings->beams > 0) {
        return settings->beams;
    }
    if (draws_samples(settings)) {
        return 1;
    }
    return settings->n_best > DEFAULT_BEAMS ? settings->n_best : DEFAULT_BEAMS;
}

static weft_status find_method(const member_facts *first, const search_settings *settings,
                               beam_limits *limits)
{
    if (first->selects) {
        const char *key = settings_key_for_logits(settings);
        if (key != NULL) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "%s needs a step model that returns logits, but %s selects its tokens",
                             key, first->path);
        }
        *limits = (beam_limits){.method = METHOD_FOLLOW, .width = 1};
        return WEFT_OK;
    }
    const size_t beams = beams_in_force(settings);
    if (draws_samples(settings)) {
        if (beams > 1) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "beams is %zu, but sampling keeps no beam; n_best gives more samples",
                             beams);
        }
        *limits = (beam_limits){.method = METHOD_SAMPLE, .width = settings->n_best};
        return WEFT_OK;
    }
    if (settings->n_best > beams) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "n_best is %zu, but beams is only %zu",
                         settings->n_best, beams);
    }
    *limits = (beam_limits){.method = beams > 1 ? METHOD_BEAM : METHOD_GREEDY, .width = beams};
    return WEFT_OK;
}

weft_status beam_find_limits(const weft_decoder *decoder, const search_task *task,
                             beam_limits *limits)
{
    const search_settings *settings = task->settings;
    const size_t prompt = task->prompt.count;
    TRY(find_method(member_about(decoder->members[0]), settings, limits));
    if (settings->max_length > 0 && settings->max_length <= prompt) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "max_length is %zu, but the prompt alone has %zu tokens; raise it, or set "
                         "max_new_tokens",
                         settings->max_length, prompt);
    }
    limits->most_steps =
        settings->max_length > 0 ? settings->max_length - prompt : settings->max_new_tokens;
    for (size_t i = 0; i < decoder->member_count; i++) {
        size_t positions = member_about(decoder->members[i])->positions;
        size_t room = positions > prompt ? positions - prompt : 1;
        if (positions > 0 && room < limits->most_steps) {
            limits->most_steps = room;
        }
    }
    limits->least_steps =
        settings->min_length > prompt ? settings->min_length - prompt : settings->min_new_tokens;
    return WEFT_OK;
}

/* ---- Starting ---- */

weft_status beam_widen(input_beam *beam, size_t width)
{
    beam_row **arrays[] = {&beam->rows, &beam->next};
    for (size_t i = 0; i < 2; i++) {
        beam_row *wider = reallocarray(*arrays[i], width, sizeof *wider);
        if (wider == NULL) {
            return out_of_memory();
        }
        *arrays[i] = wider;
    }
    beam->limits.width = width;
    return WEFT_OK;
}

/* Without a length penalty the stopping rule is exact, and need not wait for more results. */
static size_t results_to_keep(const input_beam *beam)
{
    const search_settings *settings = beam->settings;
    bool exact = settings->length_penalty == 0 && settings->early_stopping != STOP_WHEN_FULL;
    return beam->limits.method == METHOD_BEAM && !exact ? beam->limits.width : settings->n_best;
}

static weft_status choose_seed(input_beam *beam)
{
    beam->seed = (uint64_t)beam->settings->seed;
    if (beam->settings->seed < 0 && getentropy(&beam->seed, sizeof beam->seed) != 0) {
        return weft_fail(WEFT_ERROR_IO, "cannot get a random seed (%s); set the key seed",
                         strerror(errno));
    }
    return WEFT_OK;
}

weft_status beam_init(input_beam *beam, const weft_decoder *decoder, const search_task *task)
{
    *beam = (input_beam){.task = task, .settings = task->settings};
    TRY(beam_find_limits(decoder, task, &beam->limits));
    TRY(beam_widen(beam, beam->limits.width));
    beam->finished.capacity = results_to_keep(beam);
    beam->finished.items = calloc(beam->finished.capacity, sizeof(ranked));
    beam->sequence = calloc(task->prompt.count + beam->limits.most_steps, sizeof(int64_t));
    if (beam->finished.items == NULL || beam->sequence == NULL) {
        return out_of_memory();
    }
    memcpy(beam->sequence, task->prompt.ids, task->prompt.count * sizeof(int64_t));

    /* A step adds at most a row and a finished hypothesis for each place in the beam. */
    const size_t nodes = 2 * beam->limits.width * beam->limits.most_steps;
    const size_t affordable = task->want_attention ? 128 : 16384;
    beam->history.expected = nodes < affordable ? nodes : affordable;

    beam_restart(beam);
    return beam->limits.method == METHOD_SAMPLE ? choose_seed(beam) : WEFT_OK;
}

void beam_restart(input_beam *beam)
{
    beam->step = 0;
    beam->waiting = 0;
    beam->next_count = 0;
    beam->history.count = 0;
    beam->finished.count = 0;
    beam->count = beam->limits.method == METHOD_SAMPLE ? beam->limits.width : 1;
    for (size_t i = 0; i < beam->count; i++) {
        beam->rows[i] = (beam_row){.node = HISTORY_ROOT, .sample = i};
    }
}

void beam_clear(input_beam *beam)
{
    free(beam->rows);
    free(beam->next);
    free(beam->finished.items);
    free(beam->sequence);
    history_clear(&beam->history);
    *beam = (input_beam){0};
}

/* ---- Stepping ---- */

id_list beam_sequence(input_beam *beam, const beam_row *row)
{
    const size_t prompt = beam->task->prompt.count;
    history_trace(&beam->history, row->node, beam->sequence + prompt, NULL);
    return (id_list){prompt + beam->step, beam->sequence};
}

weft_status beam_ends(input_beam *beam, const beam_row *parent, int64_t token, bool *ends)
{
    *ends = beam->step + 1 == beam->limits.most_steps || id_list_has(beam->settings->end_id, token);
    if (*ends || beam->task->stops == NULL) {
        return WEFT_OK;
    }
    id_list sequence = beam_sequence(beam, parent);
    sequence.ids[sequence.count++] = token;
    return beam->task->stops(beam->task->user, sequence, ends);
}

static double length_divisor(const input_beam *beam, size_t length)
{
    return pow((double)length, beam->settings->length_penalty);
}

weft_status beam_extend(input_beam *beam, const beam_row *parent, int64_t token, double score,
                        bool ends)
{
    size_t node = 0;
    TRY(history_add(&beam->history, parent->node, token, &node));
    if (ends) {
        ranking_offer(&beam->finished, score / length_divisor(beam, beam->step + 1), node);
    } else {
        beam->next[beam->next_count++] =
            (beam_row){node, token, score, parent->place, parent->sample};
    }
    return WEFT_OK;
}

/* Whether the best row is taken to have no chance against the finished hypotheses. */
static bool is_beaten(const input_beam *beam)
{
    const search_settings *settings = beam->settings;
    if (beam->finished.count < beam->finished.capacity) {
        return false;
    }
    if (settings->early_stopping == STOP_WHEN_FULL) {
        return true;
    }
    bool may_grow = settings->early_stopping == STOP_WHEN_CERTAIN && settings->length_penalty > 0;
    size_t length = may_grow ? beam->limits.most_steps : beam->step;
    return beam->rows[0].score / length_divisor(beam, length) <= ranking_threshold(&beam->finished);
}

static uint64_t digest_of(const int64_t *tokens, size_t count)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        digest = (digest + (uint64_t)tokens[i] + 1) * 0x9e3779b97f4a7c15U;
    }
    return digest;
}

/* The winner is the best finished hypothesis or descends from a row: what those share is certain.
 */
static weft_status tell_certain(input_beam *beam)
{
    size_t shared = beam->finished.count > 0 ? beam->finished.items[0].index : ROW_ENDED;
    for (size_t i = 0; i < beam->count; i++) {
        size_t node = beam->rows[i].node;
        if (node != ROW_ENDED) {
            shared = shared == ROW_ENDED ? node : history_fork(&beam->history, shared, node);
        }
    }
    const size_t length = shared == ROW_ENDED ? 0 : history_length(&beam->history, shared);
    if (length == 0 || (length <= beam->told && beam->count > 0)) {
        return WEFT_OK;
    }
    int64_t *tokens = beam->sequence + beam->task->prompt.count;
    history_trace(&beam->history, shared, tokens, NULL);
    /* A device rounds differently in a batch, so a search that has begun again may go elsewhere. */
    if (length < beam->told || digest_of(tokens, beam->told) != beam->told_digest) {
        return weft_fail(WEFT_ERROR_PROVIDER,
                         "a shared step failed, and alone the request gives other tokens");
    }
    beam->told_digest = digest_of(tokens, length);
    while (beam->told < length) {
        TRY(beam->task->on_token(beam->task->user, tokens[beam->told++]));
    }
    return WEFT_OK;
}

weft_status beam_advance(input_beam *beam)
{
    beam_row *spare = beam->rows;
    beam->rows = beam->next;
    beam->next = spare;
    beam->count = beam->next_count;
    beam->next_count = 0;
    beam->step++;
    if (beam->count > 0 && beam->limits.method == METHOD_BEAM && is_beaten(beam)) {
        beam->count = 0;
    }
    return beam->task->on_token != NULL ? tell_certain(beam) : WEFT_OK;
}

/* ---- The outcome ---- */

static weft_status trace_hypothesis(const input_beam *beam, ranked finished,
                                    search_hypothesis *hypothesis)
{
    const size_t length = history_length(&beam->history, finished.index);
    const size_t width = beam->history.attention_width;
    int64_t *tokens = calloc(length, sizeof(int64_t) + width * sizeof(float));
    if (tokens == NULL) {
        return out_of_memory();
    }
    float *attention = width > 0 ? (float *)(tokens + length) : NULL;
    history_trace(&beam->history, finished.index, tokens, attention);
    const bool ended = id_list_has(beam->settings->end_id, tokens[length - 1]);
    const bool is_forced =
        length == beam->limits.most_steps && beam->settings->forced_last_id.count > 0;
    *hypothesis = (search_hypothesis){
        .tokens = {length, tokens},
        .ended = ended,
        .ending = ended && !is_forced ? WEFT_ENDED_BY_MODEL : WEFT_ENDED_BY_LENGTH,
        .score = finished.score,
        .sum = finished.score * length_divisor(beam, length),
        .attention_width = width,
        .attention = attention,
    };
    return WEFT_OK;
}

weft_status beam_outcome(const input_beam *beam, search_outcome *outcome)
{
    const size_t found = beam->finished.count;
    if (found == 0) {
        return weft_fail(WEFT_ERROR_MODEL, "no hypothesis ended with a score above -infinity");
    }
    outcome->hypotheses = calloc(found, sizeof *outcome->hypotheses);
    if (outcome->hypotheses == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < found && i < beam->settings->n_best; i++) {
        TRY(trace_hypothesis(beam, beam->finished.items[i], &outcome->hypotheses[i]));
        outcome->count++;
    }
    return WEFT_OK;
}

void search_outcome_clear(search_outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++) {
        free(outcome->hypotheses[i].tokens.ids);
    }
    free(outcome->hypotheses);
    *outcome = (search_outcome){0};
}
