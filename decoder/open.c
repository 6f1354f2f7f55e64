/* From the keys of a [decoder] section to loaded models and vocabularies. */
#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/ensemble.h"
#include "decoder/status.h"

/* ---- Text ---- */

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

static weft_status open_target(weft_decoder *decoder, const weft_options *options,
                               const export_folder *folder)
{
    tokenizer_source target = {
        .path = weft_options_text(options, "target_vocabulary", 0),
        .by_character = has_choice(options, "target_unit", "character"),
        .may_repeat = true,
    };
    if (folder->tokenizer != NULL && has_choice(options, "source_vocabulary", folder->tokenizer) &&
        has_choice(options, "target_vocabulary", folder->tokenizer)) {
        decoder->target = decoder->source;
        return WEFT_OK;
    }
    return tokenizer_open(&target, &decoder->target);
}

static weft_status check_vocabulary(const weft_decoder *decoder, const char *path)
{
    text_tokenizer *own = NULL;
    TRY(tokenizer_open(&(tokenizer_source){.path = path}, &own));
    weft_status status = tokenizer_check_same(decoder->target, own);
    tokenizer_free(own);
    return failing_in("the members must share a vocabulary", status);
}

/* ---- Settings ---- */

/* What the first member's folder has is the default for the whole decoder. */
static weft_status describe_folder(const export_folder *folder, weft_options *options)
{
    if (folder->tokenizer != NULL) {
        TRY(weft_options_set_default(options, "source_vocabulary", folder->tokenizer));
        TRY(weft_options_set_default(options, "target_vocabulary", folder->tokenizer));
    }
    const char *lone_model = folder->only_encodes ? folder->models[MODEL_STEP] : NULL;
    return speech_describe_folder(folder->root, lone_model, options);
}

static weft_status read_settings(weft_decoder *decoder, const weft_options *options,
                                 const export_folder *folder)
{
    search_settings *settings = &decoder->settings;
    bool steps = !speech_is_ctc(options);
    if (folder->generation != NULL && steps) {
        TRY(failing_in(folder->root, settings_read_generation(settings, folder->generation)));
    }
    TRY(settings_read_options(settings, options));
    TRY(settings_open_blank(&decoder->blank));
    if (settings->end_id.count == 0 && folder->generation == NULL && steps) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "the decoder has no end_id, the token that ends a hypothesis");
    }
    for (size_t i = 0; settings->end_id_is_chosen && i < settings->end_id.count; i++) {
        if (tokenizer_check(decoder->target, settings->end_id.ids[i]) != WEFT_OK) {
            return failing_in("end_id", WEFT_ERROR_CONFIG);
        }
    }
    return WEFT_OK;
}

/* ---- Models ---- */

static weft_status open_member(weft_decoder *decoder, const ensemble *listed,
                               weft_options *session_options)
{
    size_t index = decoder->member_count++;
    const ensemble_entry *entry = &listed->entries[index];
    if (index > 0 && entry->folder.tokenizer != NULL && tokenizer_size(decoder->target) > 0) {
        TRY(check_vocabulary(decoder, entry->folder.tokenizer));
    }
    member_plan plan = entry->plan;
    if (plan.start_id < 0 && decoder->settings.end_id.count > 0) {
        plan.start_id = decoder->settings.end_id.ids[0];
    }
    if (plan.start_id < 0 && listed->entries[0].plan.paths[MODEL_ENCODER] != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s: nothing names the token to begin with; set start_id",
                         plan.paths[MODEL_STEP]);
    }
    TRY(member_open(&plan, session_options, &decoder->members[index]));
    if (member_about(decoder->members[index])->takes_features && decoder->speech == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s takes the features of audio, but there is no preprocessor_config.json "
                         "that describes them",
                         plan.paths[MODEL_ENCODER]);
    }
    if (member_about(decoder->members[index])->selects && listed->count > 1) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "%s selects its own tokens, but each member of an ensemble must return "
                         "logits",
                         plan.paths[MODEL_STEP]);
    }
    return WEFT_OK;
}

static weft_status open_selector(weft_decoder *decoder, const weft_options *session_options)
{
    decoder->selector = calloc(1, sizeof *decoder->selector);
    weft_type *types = calloc(decoder->member_count, sizeof *types);
    if (decoder->selector == NULL || types == NULL) {
        free(types);
        return out_of_memory();
    }
    for (size_t i = 0; i < decoder->member_count; i++) {
        types[i] = member_about(decoder->members[i])->logits_type;
    }
    weft_status status = weft_session_open_select(decoder->member_count, types, session_options,
                                                  &decoder->selector->session);
    free(types);
    return status;
}

static weft_status open_members(weft_decoder *decoder, const ensemble *listed,
                                weft_options *session_options)
{
    decoder->members = calloc(listed->count, sizeof(step_member *));
    if (decoder->members == NULL) {
        return out_of_memory();
    }
    while (decoder->member_count < listed->count) {
        TRY(open_member(decoder, listed, session_options));
    }
    if (member_about(decoder->members[0])->selects) {
        return WEFT_OK;
    }
    return open_selector(decoder, session_options);
}

/* `options` is the decoder's own copy, into which `listed` does not point. */
static weft_status load(weft_decoder *decoder, const ensemble *listed, weft_options *options)
{
    const export_folder *folder = &listed->entries[0].folder;
    if (folder->root != NULL) {
        TRY(describe_folder(folder, options));
    }
    bool steps = !speech_is_ctc(options);
    if (steps && listed->count == 0) {
        return weft_fail(WEFT_ERROR_CONFIG, "the decoder has no model; name its step model there");
    }
    if (!steps && listed->count > 1) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "a CTC model is searched alone, with no ensemble or language model");
    }
    TRY(open_source(decoder, options));
    TRY(open_target(decoder, options, folder));
    TRY(read_settings(decoder, options, folder));
    TRY(speech_open(options, &decoder->speech));
    return steps ? open_members(decoder, listed, options) : WEFT_OK;
}

static weft_status load_copy(weft_decoder *decoder, const weft_options *options)
{
    ensemble listed;
    weft_options *copy = NULL;
    weft_status status = ensemble_read(options, &listed);
    if (status == WEFT_OK) {
        status = weft_options_copy(options, &copy);
    }
    if (status == WEFT_OK) {
        status = load(decoder, &listed, copy);
    }
    weft_options_free(copy);
    ensemble_clear(&listed);
    return status;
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
    settings_init(&opened->settings);
    weft_status status = load_copy(opened, options);
    if (status != WEFT_OK) {
        weft_decoder_free(opened);
        return status;
    }
    *decoder = opened;
    return WEFT_OK;
}

weft_input_kind weft_decoder_takes(const weft_decoder *decoder)
{
    if (decoder->speech == NULL) {
        return WEFT_TAKES_TEXT;
    }
    return speech_takes_audio(decoder->speech) ? WEFT_TAKES_AUDIO : WEFT_TAKES_FEATURES;
}

void weft_decoder_free(weft_decoder *decoder)
{
    if (decoder == NULL) {
        return;
    }
    for (size_t i = 0; i < decoder->member_count; i++) {
        member_free(decoder->members[i]);
    }
    free(decoder->members);
    if (decoder->selector != NULL) {
        runner_clear(decoder->selector);
        free(decoder->selector);
    }
    speech_free(decoder->speech);
    settings_clear(&decoder->settings);
    weft_options_free(decoder->blank);
    if (decoder->target != decoder->source) {
        tokenizer_free(decoder->target);
    }
    tokenizer_free(decoder->source);
    free(decoder);
}
