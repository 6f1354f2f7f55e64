#include "decoder/speech/whisper_prompt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/speech/languages.h"
#include "decoder/status.h"

static weft_status read_id(const json_t *value, const char *name, int64_t *id)
{
    *id = NO_ID;
    if (value == NULL || json_is_null(value)) {
        return WEFT_OK;
    }
    *id = json_integer_value(value);
    if (!json_is_integer(value) || *id < 0 || *id > INT32_MAX) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s must be a whole number from 0 to %d", name,
                         INT32_MAX);
    }
    return WEFT_OK;
}

static weft_status read_key(const json_t *object, const char *key, int64_t *id)
{
    return read_id(json_object_get(object, key), key, id);
}

/* Copies "de" out of "<|de|>", and anything else as it is. */
static void unwrap(const char *token, char *code, size_t size)
{
    size_t length = strlen(token);
    if (length > 4 && strncmp(token, "<|", 2) == 0 && strcmp(token + length - 2, "|>") == 0) {
        token += 2;
        length -= 4;
    }
    (void)snprintf(code, size, "%.*s", (int)(length < size ? length : size - 1), token);
}

static weft_status read_languages(json_t *table, whisper_tokens *tokens)
{
    tokens->languages = calloc(json_object_size(table) + 1, sizeof *tokens->languages);
    if (tokens->languages == NULL) {
        return out_of_memory();
    }
    const char *token = NULL;
    const json_t *id = NULL;
    json_object_foreach(table, token, id)
    {
        spoken_language *language = &tokens->languages[tokens->language_count];
        unwrap(token, language->code, sizeof language->code);
        TRY(failing_in("lang_to_id", read_id(id, token, &language->id)));
        tokens->language_count += language->id != NO_ID;
    }
    return WEFT_OK;
}

/* Whether there are timestamps is for each request to say. */
static weft_status read_forced(const json_t *pairs, whisper_tokens *tokens)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        if (i >= MOST_FORCED || json_integer_value(json_array_get(pair, 0)) != (json_int_t)i + 1) {
            return weft_fail(
                WEFT_ERROR_CONFIG,
                "forced_decoder_ids must be up to %d pairs, for the positions from 1 on",
                MOST_FORCED);
        }
        int64_t id = NO_ID;
        TRY(read_id(json_array_get(pair, 1), "a token of forced_decoder_ids", &id));
        if (id == NO_ID ? i == 0 && tokens->language_count > 0 : id != tokens->no_timestamps) {
            tokens->forced[tokens->forced_count++] = id;
        }
    }
    return WEFT_OK;
}

weft_status whisper_tokens_read(const json_t *config, whisper_tokens *tokens)
{
    *tokens = (whisper_tokens){
        .only_english = json_is_false(json_object_get(config, "is_multilingual")),
    };
    const json_t *tasks = json_object_get(config, "task_to_id");
    TRY(read_key(tasks, "transcribe", &tokens->transcribe));
    TRY(read_key(tasks, "translate", &tokens->translate));
    TRY(read_key(config, "no_timestamps_token_id", &tokens->no_timestamps));
    TRY(read_key(config, "max_initial_timestamp_index", &tokens->latest_first_tick));
    TRY(read_languages(json_object_get(config, "lang_to_id"), tokens));
    return read_forced(json_object_get(config, "forced_decoder_ids"), tokens);
}

void whisper_tokens_clear(whisper_tokens *tokens)
{
    free(tokens->languages);
}

static weft_status unknown_language(const whisper_tokens *tokens, const char *name)
{
    if (tokens->language_count == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "language is \"%s\", but the model %s", name,
                         tokens->only_english ? "knows only English"
                                              : "has no lang_to_id in its generation_config.json");
    }
    char known[512] = "";
    size_t length = 0;
    for (size_t i = 0; i < tokens->language_count && length < sizeof known; i++) {
        length += (size_t)snprintf(known + length, sizeof known - length, " %s",
                                   tokens->languages[i].code);
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "language is \"%s\", but must be auto or one of%s", name,
                     known);
}

/* `*id` is NO_ID for one that is to be detected, or that needs no token. */
static weft_status find_language(const whisper_tokens *tokens, const char *name, int64_t *id)
{
    *id = NO_ID;
    if (name == NULL || strcasecmp(name, "auto") == 0) {
        return WEFT_OK;
    }
    char code[MOST_LANGUAGE_BYTES];
    unwrap(language_code(name), code, sizeof code);
    for (size_t i = 0; i < tokens->language_count; i++) {
        if (strcasecmp(code, tokens->languages[i].code) == 0) {
            *id = tokens->languages[i].id;
            return WEFT_OK;
        }
    }
    bool is_implied = tokens->only_english && strcasecmp(code, "en") == 0;
    return is_implied ? WEFT_OK : unknown_language(tokens, name);
}

static weft_status find_task(const whisper_tokens *tokens, const char *name, int64_t *id)
{
    *id = tokens->transcribe;
    if (name == NULL || strcasecmp(name, "transcribe") == 0) {
        return WEFT_OK;
    }
    if (strcasecmp(name, "translate") != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "task is \"%s\", but must be transcribe or translate",
                         name);
    }
    *id = tokens->translate;
    if (*id == NO_ID) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "task is translate, but the model only transcribes");
    }
    return WEFT_OK;
}

weft_status whisper_prompt_for(const whisper_tokens *tokens, speech_choices choices,
                               whisper_prompt *prompt)
{
    int64_t language = NO_ID;
    int64_t task = NO_ID;
    TRY(find_language(tokens, choices.language, &language));
    TRY(find_task(tokens, choices.task, &task));
    if (choices.timestamps && tokens->no_timestamps == NO_ID) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "timestamps need a no_timestamps_token_id in generation_config.json");
    }

    *prompt = (whisper_prompt){0};
    const bool is_chosen = choices.language != NULL || choices.task != NULL;
    if (tokens->language_count > 0 && (is_chosen || tokens->forced_count == 0)) {
        prompt->ids[prompt->count++] = language;
        /* As in transformers, the model picks the task itself if nothing at all is said. */
        if (is_chosen && task != NO_ID) {
            prompt->ids[prompt->count++] = task;
        }
    } else {
        prompt->count = tokens->forced_count;
        memcpy(prompt->ids, tokens->forced, sizeof tokens->forced);
    }
    prompt->detects = prompt->count > 0 && prompt->ids[0] == NO_ID;
    if (!choices.timestamps && tokens->no_timestamps != NO_ID) {
        prompt->ids[prompt->count++] = tokens->no_timestamps;
    }
    return WEFT_OK;
}

const char *whisper_prompt_language(const whisper_tokens *tokens, const whisper_prompt *prompt)
{
    for (size_t i = 0; prompt->count > 0 && i < tokens->language_count; i++) {
        if (tokens->languages[i].id == prompt->ids[0]) {
            return tokens->languages[i].code;
        }
    }
    return tokens->only_english ? "en" : NULL;
}
