/*
 * Every value passes through a weft_options, whose table has each key's type and range. So a
 * request and a generation_config.json are read, and refused, just as an INI file is.
 */
#include "decoder/search/settings.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/search/search_keys.h"
#include "decoder/status.h"

#define KEY(field) #field, offsetof(search_settings, field)

const search_key search_keys[] = {
    {KEY(end_id), FIELD_IDS, false, "eos_token_id"},
    {KEY(beams), FIELD_COUNT, false, "num_beams"},
    {KEY(n_best), FIELD_COUNT, false, "num_return_sequences"},
    {KEY(length_penalty), FIELD_REAL, false, "length_penalty"},
    {KEY(early_stopping), FIELD_STOPPING, true, "early_stopping"},
    {KEY(max_length), FIELD_COUNT, false, "max_length"},
    {KEY(max_new_tokens), FIELD_COUNT, false, "max_new_tokens"},
    {KEY(min_length), FIELD_COUNT, true, "min_length"},
    {KEY(min_new_tokens), FIELD_COUNT, true, "min_new_tokens"},
    {KEY(repetition_penalty), FIELD_REAL, true, "repetition_penalty"},
    {KEY(no_repeat_ngram_size), FIELD_COUNT, true, "no_repeat_ngram_size"},
    {KEY(source_no_repeat_ngram_size), FIELD_COUNT, true, "encoder_no_repeat_ngram_size"},
    {KEY(forced_first_id), FIELD_IDS, true, "forced_bos_token_id"},
    {KEY(forced_last_id), FIELD_IDS, true, "forced_eos_token_id"},
    {KEY(suppress_ids), FIELD_IDS, true, "suppress_tokens"},
    {KEY(begin_suppress_ids), FIELD_IDS, true, "begin_suppress_tokens"},
    {KEY(bad_word_ids), FIELD_WORDS, true, "bad_words_ids"},
    {KEY(stop), FIELD_STOPS, false, "stop_strings"},
    {KEY(renormalize), FIELD_FLAG, true, "renormalize_logits"},
    {KEY(shortlist), FIELD_IDS, true, NULL},
    {KEY(sample), FIELD_FLAG, true, "do_sample"},
    {KEY(temperature), FIELD_REAL, true, "temperature"},
    {KEY(top_k), FIELD_COUNT, true, "top_k"},
    {KEY(top_p), FIELD_REAL, true, "top_p"},
    {KEY(min_p), FIELD_REAL, true, "min_p"},
    {KEY(seed), FIELD_SEED, false, NULL},
    {KEY(batch_size), FIELD_COUNT, false, NULL},
    {0},
};

static const search_settings defaults = {
    .n_best = 1,
    .max_new_tokens = 256,
    .repetition_penalty = 1,
    .temperature = 1,
    .top_p = 1,
    .seed = -1,
    .batch_size = 16,
};

static void *field_of(const search_settings *settings, const search_key *key)
{
    return (char *)settings + key->offset;
}

/* ---- Keeping ---- */

void settings_init(search_settings *settings)
{
    *settings = defaults;
}

void settings_clear(search_settings *settings)
{
    for (const search_key *key = search_keys; key->name != NULL; key++) {
        if (key_is_list(key)) {
            free(((id_list *)field_of(settings, key))->ids);
        }
    }
    free(settings->stop.bytes);
    *settings = defaults;
}

weft_status id_list_append(id_list *list, const int64_t *ids, size_t count)
{
    if (count == 0) {
        return WEFT_OK;
    }
    int64_t *longer = count < SIZE_MAX - list->count
                          ? reallocarray(list->ids, list->count + count, sizeof *ids)
                          : NULL;
    if (longer == NULL) {
        return out_of_memory();
    }
    memcpy(longer + list->count, ids, count * sizeof *ids);
    *list = (id_list){list->count + count, longer};
    return WEFT_OK;
}

weft_status settings_copy(const search_settings *settings, search_settings *copy)
{
    *copy = *settings;
    copy->stop = (stop_list){0};
    if (settings->stop.length > 0) {
        buffer_add(&copy->stop, buffer_text(&settings->stop));
    }
    weft_status status = copy->stop.failed ? out_of_memory() : WEFT_OK;
    for (const search_key *key = search_keys; key->name != NULL; key++) {
        if (key_is_list(key)) {
            id_list *list = field_of(copy, key);
            const id_list original = *list;
            *list = (id_list){0};
            status =
                status == WEFT_OK ? id_list_append(list, original.ids, original.count) : status;
        }
    }
    return status;
}

static double number_of(const search_settings *settings, const search_key *key)
{
    const void *field = field_of(settings, key);
    switch (key->type) {
    case FIELD_COUNT:
        return (double)*(const size_t *)field;
    case FIELD_REAL:
        return *(const double *)field;
    case FIELD_FLAG:
        return *(const bool *)field;
    case FIELD_SEED:
        return (double)*(const int64_t *)field;
    case FIELD_STOPPING:
        return *(const stopping_rule *)field;
    case FIELD_STOPS:
        return (double)settings->stop.length;
    default:
        return (double)((const id_list *)field)->count;
    }
}

const char *settings_key_for_logits(const search_settings *settings)
{
    for (const search_key *key = search_keys; key->name != NULL; key++) {
        if (key->needs_logits && number_of(settings, key) != number_of(&defaults, key)) {
            return key->name;
        }
    }
    return NULL;
}

/* ---- From options ---- */

static weft_status read_word(const char *text, id_list *words)
{
    const char *at = text + strspn(text, " \t");
    if (*at == '\0') {
        return WEFT_OK;
    }
    while (*at != '\0') {
        const size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 10) {
            return weft_fail(WEFT_ERROR_CONFIG,
                             "bad_word_ids has \"%s\", but a word must be ids with spaces between",
                             text);
        }
        TRY(id_list_append(words, &(int64_t){strtoll(at, NULL, 10)}, 1));
        at += digits + strspn(at + digits, " \t");
    }
    return id_list_append(words, &(int64_t){-1}, 1);
}

/* An id of -1 stands for none, so that a list from an earlier source can be emptied. */
static weft_status read_list(const weft_options *options, const search_key *key, id_list *list)
{
    list->count = 0;
    const char *text = NULL;
    for (size_t i = 0; (text = weft_options_text(options, key->name, i)) != NULL; i++) {
        const int64_t id = (int64_t)weft_options_number(options, key->name, i);
        if (strcmp(text, "-1") != 0 && id >= 0) {
            TRY(key->type == FIELD_WORDS ? read_word(text, list) : id_list_append(list, &id, 1));
        }
    }
    return WEFT_OK;
}

static weft_status read_stops(const weft_options *options, stop_list *stops)
{
    buffer_empty(stops);
    const char *item = NULL;
    for (size_t i = 0; (item = weft_options_text(options, "stop", i)) != NULL; i++) {
        TRY(stops_add_escaped(stops, item));
    }
    return WEFT_OK;
}

static stopping_rule stopping_named(const char *text)
{
    if (strcmp(text, "never") == 0) {
        return STOP_WHEN_CERTAIN;
    }
    return strcmp(text, "true") == 0 ? STOP_WHEN_FULL : STOP_WHEN_UNLIKELY;
}

static weft_status read_key(search_settings *settings, const weft_options *options,
                            const search_key *key)
{
    void *field = field_of(settings, key);
    const double number = weft_options_number(options, key->name, 0);
    switch (key->type) {
    case FIELD_COUNT:
        *(size_t *)field = (size_t)number;
        break;
    case FIELD_REAL:
        *(double *)field = number;
        break;
    case FIELD_FLAG:
        *(bool *)field = number != 0;
        break;
    case FIELD_SEED:
        *(int64_t *)field = (int64_t)number;
        break;
    case FIELD_STOPPING:
        *(stopping_rule *)field = stopping_named(weft_options_text(options, key->name, 0));
        break;
    case FIELD_STOPS:
        return read_stops(options, field);
    default:
        return read_list(options, key, field);
    }
    return WEFT_OK;
}

static bool has(const weft_options *options, const char *key)
{
    return weft_options_text(options, key, 0) != NULL;
}

weft_status settings_read_keys(search_settings *settings, const weft_options *options)
{
    for (const search_key *key = search_keys; key->name != NULL; key++) {
        if (has(options, key->name)) {
            TRY(read_key(settings, options, key));
        }
    }
    if (has(options, "max_new_tokens")) {
        settings->max_length = 0;
    }
    if (has(options, "min_new_tokens")) {
        settings->min_length = 0;
    } else if (has(options, "min_length")) {
        settings->min_new_tokens = 0;
    }
    return WEFT_OK;
}

/* Whoever asks for beams, or for a way of sampling, means to get it over an earlier choice. */
static void settle_method(search_settings *settings, const weft_options *options)
{
    const bool wants_beams = has(options, "beams") && settings->beams > 1;
    const bool shapes_samples = has(options, "temperature") || has(options, "top_k") ||
                                has(options, "top_p") || has(options, "min_p");
    if (!has(options, "sample")) {
        settings->sample = shapes_samples || (settings->sample && !wants_beams);
    }
    if (settings->sample && !wants_beams && (shapes_samples || has(options, "sample"))) {
        settings->beams = 1;
    }
}

weft_status settings_read_options(search_settings *settings, const weft_options *options)
{
    TRY(settings_read_keys(settings, options));
    settle_method(settings, options);
    settings->end_id_is_chosen = settings->end_id_is_chosen || has(options, "end_id");
    return WEFT_OK;
}

weft_status settings_open_blank(weft_options **options)
{
    /* NULL would read whatever $WEFT_CONFIG names. */
    return weft_options_open("/dev/null", options);
}
