/* As in transformers, every rule that looks back at a hypothesis sees its prompt too. */
#include "decoder/search/rules.h"

#include <string.h>

#include "decoder/decoder.h"
#include "decoder/status.h"

/* A prompt of more than its start token has taken that token's place. */
static bool first_is_forced(const input_beam *beam)
{
    return beam->settings->forced_first_id.count > 0 && beam->task->prompt.count == 1;
}

id_list rules_forced(const input_beam *beam)
{
    const search_settings *settings = beam->settings;
    if (beam->step + 1 == beam->limits.most_steps && settings->forced_last_id.count > 0) {
        return settings->forced_last_id;
    }
    return beam->step == 0 && first_is_forced(beam) ? settings->forced_first_id : (id_list){0};
}

static weft_status mask_all(token_selector *selector, id_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        TRY(selector_mask_id(selector, list.ids[i]));
    }
    return WEFT_OK;
}

/* Masks the last of a phrase's tokens if the sequence ends with the others. */
static weft_status mask_phrase(token_selector *selector, id_list sequence, id_list phrase)
{
    const size_t before = phrase.count - 1;
    if (before > sequence.count ||
        memcmp(sequence.ids + sequence.count - before, phrase.ids, before * sizeof(int64_t)) != 0) {
        return WEFT_OK;
    }
    return selector_mask_id(selector, phrase.ids[before]);
}

/* Keeps the sequence from repeating any `size` tokens of `text`. */
static weft_status mask_ngrams(token_selector *selector, id_list sequence, id_list text,
                               size_t size)
{
    for (size_t start = 0; size > 0 && start + size <= text.count; start++) {
        TRY(mask_phrase(selector, sequence, (id_list){size, text.ids + start}));
    }
    return WEFT_OK;
}

/* Like transformers, this lets an end token pass, and a word that is longer than the sequence. */
static weft_status mask_bad_words(token_selector *selector, id_list sequence,
                                  const search_settings *settings)
{
    const id_list words = settings->bad_word_ids;
    for (size_t start = 0, end = 0; end < words.count; end++) {
        if (words.ids[end] >= 0) {
            continue;
        }
        const id_list word = {end - start, words.ids + start};
        const bool is_end = word.count == 1 && id_list_has(settings->end_id, word.ids[0]);
        if (!is_end && word.count <= sequence.count) {
            TRY(mask_phrase(selector, sequence, word));
        }
        start = end + 1;
    }
    return WEFT_OK;
}

static weft_status apply_history(const input_beam *beam, id_list sequence, token_selector *selector)
{
    const id_list source = beam->task->source;
    const search_settings *settings = beam->settings;
    for (size_t i = 0; settings->repetition_penalty != 1 && i < sequence.count; i++) {
        TRY(selector_penalize(selector, sequence.ids[i]));
    }
    TRY(mask_ngrams(selector, sequence, sequence, settings->no_repeat_ngram_size));
    TRY(mask_ngrams(selector, sequence, source.count > 0 ? source : beam->task->prompt,
                    settings->source_no_repeat_ngram_size));
    return mask_bad_words(selector, sequence, settings);
}

static weft_status apply_hook(const input_beam *beam, id_list sequence, token_selector *selector,
                              int64_t *split)
{
    const search_task *task = beam->task;
    token_mask mask = {0};
    task->mask(task->user, sequence.ids + task->prompt.count, beam->step, &mask);
    for (size_t i = 0; i < mask.count; i++) {
        TRY(selector_mask(selector, mask.ranges[i]));
    }
    *split = mask.split;
    return WEFT_OK;
}

static bool looks_back(const input_beam *beam)
{
    const search_settings *settings = beam->settings;
    return settings->repetition_penalty != 1 || settings->no_repeat_ngram_size > 0 ||
           settings->source_no_repeat_ngram_size > 0 || settings->bad_word_ids.count > 0 ||
           beam->task->mask != NULL;
}

weft_status rules_describe(input_beam *beam, const beam_row *row, token_selector *selector)
{
    const search_settings *settings = beam->settings;
    const bool competes = beam->limits.method == METHOD_BEAM;
    const bool samples = beam->limits.method == METHOD_SAMPLE;
    select_hypothesis hypothesis = {
        .place = row->place,
        .score = competes ? (float)row->score : 0,
        .penalty = (float)settings->repetition_penalty,
        .temperature = samples ? (float)settings->temperature : 1,
        /* The logits of an ensemble are its mixed log-probabilities. */
        .penalizes_logits = !competes && selector->decoder->member_count == 1,
        .wants_total = samples && settings->top_k == 0,
        .renormalizes = !samples && settings->renormalize,
    };
    TRY(mask_all(selector, settings->suppress_ids));
    if (beam->step == (first_is_forced(beam) ? 1 : 0)) {
        TRY(mask_all(selector, settings->begin_suppress_ids));
    }
    if (beam->step < beam->limits.least_steps) {
        TRY(mask_all(selector, settings->end_id));
    }
    if (looks_back(beam)) {
        const id_list sequence = beam_sequence(beam, row);
        TRY(apply_history(beam, sequence, selector));
        if (beam->task->mask != NULL) {
            TRY(apply_hook(beam, sequence, selector, &hypothesis.split));
        }
    }
    return selector_add(selector, &hypothesis);
}
