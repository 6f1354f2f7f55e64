/* From the keys of a [decoder] section to loaded models and vocabularies. */
#include <stdlib.h>
#include <string.h>

#include "decoder/contract/roles.h"
#include "decoder/decoder.h"
#include "decoder/status.h"

static size_t count_items(const weft_options *options, const char *key)
{
    size_t count = 0;
    while (weft_options_text(options, key, count) != NULL) {
        count++;
    }
    return count;
}

static bool has_choice(const weft_options *options, const char *key, const char *choice)
{
    const char *text = weft_options_text(options, key, 0);
    return text != NULL && strcmp(text, choice) == 0;
}

/* -1 if the key is not given. */
static weft_status read_id(const weft_options *options, const char *key,
                           const text_tokenizer *tokenizer, int64_t *id)
{
    *id = -1;
    if (count_items(options, key) == 0) {
        return WEFT_OK;
    }
    *id = (int64_t)weft_options_number(options, key, 0);
    return failing_in(key,
                      tokenizer_check(tokenizer, *id) == WEFT_OK ? WEFT_OK : WEFT_ERROR_CONFIG);
}

static weft_status open_source(weft_decoder *decoder, const weft_options *options)
{
    tokenizer_source source = {
        .path = weft_options_text(options, "source_vocabulary", 0),
        .by_character = has_choice(options, "source_unit", "character"),
        .has_unknown_id = count_items(options, "source_unknown_id") > 0,
        .unknown_id = (int64_t)weft_options_number(options, "source_unknown_id", 0),
    };
    if (has_choice(options, "source_case", "lower")) {
        source.input_case = CASE_LOWER;
    } else if (has_choice(options, "source_case", "upper")) {
        source.input_case = CASE_UPPER;
    }
    TRY(tokenizer_open(&source, &decoder->source));
    TRY(read_id(options, "source_unknown_id", decoder->source, &source.unknown_id));
    return read_id(options, "source_end_id", decoder->source, &decoder->source_end_id);
}

static weft_status open_target(weft_decoder *decoder, const weft_options *options)
{
    tokenizer_source target = {
        .path = weft_options_text(options, "target_vocabulary", 0),
        .by_character = has_choice(options, "target_unit", "character"),
        .may_repeat = true,
    };
    return tokenizer_open(&target, &decoder->target);
}

static weft_status read_settings(weft_decoder *decoder, const weft_options *options)
{
    search_settings *settings = &decoder->settings;
    TRY(read_id(options, "end_id", decoder->target, &settings->end_id));
    if (settings->end_id < 0) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "the decoder has no end_id, the token that ends a hypothesis");
    }
    /* A start token is never generated, so the vocabulary need not have it. */
    settings->start_id = count_items(options, "start_id") > 0
                             ? (int64_t)weft_options_number(options, "start_id", 0)
                             : settings->end_id;
    settings->beams = (size_t)weft_options_number(options, "beams", 0);
    settings->n_best = (size_t)weft_options_number(options, "n_best", 0);
    settings->max_new_tokens = (size_t)weft_options_number(options, "max_new_tokens", 0);
    settings->length_penalty = weft_options_number(options, "length_penalty", 0);
    return WEFT_OK;
}

static weft_status describe_member(ensemble_member *member, const weft_options *options,
                                   size_t index, size_t count)
{
    TRY(contract_init(&member->contract, weft_session_signature(member->encoder.session),
                      weft_session_signature(member->step.session)));
    for (contract_side side = 0; side < SIDE_COUNT; side++) {
        const char *roles = weft_options_text(options, side_name(side), 0);
        TRY(failing_in(
            side < STEP_INPUTS ? member->encoder_path : member->step_path,
            roles_assign(&member->contract, side, roles != NULL ? roles : "", index, count)));
    }
    weft_status status = contract_link(&member->contract);
    if (status != WEFT_OK) {
        return weft_fail(status, "%s and %s: %s", member->encoder_path, member->step_path,
                         weft_last_error());
    }
    if (member->contract.selects && count > 1) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s selects its own tokens, but each member of an ensemble must return "
                         "logits",
                         member->step_path);
    }
    return WEFT_OK;
}

static weft_status open_member(ensemble_member *member, const weft_options *options, size_t index,
                               size_t count)
{
    member->encoder_path = strdup(weft_options_text(options, "encoder", index));
    member->step_path = strdup(weft_options_text(options, "model", index));
    if (member->encoder_path == NULL || member->step_path == NULL) {
        return out_of_memory();
    }
    TRY(weft_session_open(member->encoder_path, options, &member->encoder.session));
    TRY(weft_session_open(member->step_path, options, &member->step.session));
    return describe_member(member, options, index, count);
}

static weft_status count_members(const weft_options *options, size_t *count)
{
    *count = count_items(options, "model");
    if (*count == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "the decoder has no model; name its step model there");
    }
    size_t encoders = count_items(options, "encoder");
    if (encoders != *count) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "model lists %zu files and encoder %zu; each step model needs an encoder",
                         *count, encoders);
    }
    size_t weights = count_items(options, "ensemble_weights");
    if (weights != 0 && weights != *count) {
        return weft_fail(WEFT_ERROR_CONFIG, "ensemble_weights has %zu numbers for %zu step models",
                         weights, *count);
    }
    return WEFT_OK;
}

static double weight_of(const weft_options *options, size_t index)
{
    const char *key = "ensemble_weights";
    return weft_options_text(options, key, 0) != NULL ? weft_options_number(options, key, index)
                                                      : 1;
}

static weft_status open_members(weft_decoder *decoder, const weft_options *options, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weight_of(options, i);
    }
    if (count == 0 || total == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "ensemble_weights are all zero");
    }
    decoder->members = calloc(count, sizeof *decoder->members);
    if (decoder->members == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(options, i) / total;
        if (weight > 0) {
            ensemble_member *member = &decoder->members[decoder->member_count++];
            member->weight = weight;
            TRY(open_member(member, options, i, count));
        }
    }
    return WEFT_OK;
}

static weft_status load(weft_decoder *decoder, const weft_options *options)
{
    size_t count = 0;
    TRY(count_members(options, &count));
    TRY(open_source(decoder, options));
    TRY(open_target(decoder, options));
    TRY(read_settings(decoder, options));
    return open_members(decoder, options, count);
}

weft_status weft_decoder_open(const weft_options *options, weft_decoder **decoder)
{
    if (decoder != NULL) {
        *decoder = NULL;
    }
    if (options == NULL || decoder == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_open: an argument is NULL");
    }
    weft_decoder *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return out_of_memory();
    }
    weft_status status = load(opened, options);
    if (status != WEFT_OK) {
        weft_decoder_free(opened);
        return status;
    }
    *decoder = opened;
    return WEFT_OK;
}

void weft_decoder_free(weft_decoder *decoder)
{
    if (decoder == NULL) {
        return;
    }
    for (size_t i = 0; i < decoder->member_count; i++) {
        ensemble_member *member = &decoder->members[i];
        contract_clear(&member->contract);
        runner_clear(&member->encoder);
        runner_clear(&member->step);
        free(member->encoder_path);
        free(member->step_path);
    }
    free(decoder->members);
    tokenizer_free(decoder->source);
    tokenizer_free(decoder->target);
    free(decoder);
}
