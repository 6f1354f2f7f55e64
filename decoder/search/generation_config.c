/* The settings of an export's generation_config.json. */
#include <stdlib.h>

#include "decoder/search/search_keys.h"
#include "decoder/status.h"

/* What would change the result in transformers, unless it has the neutral value or is null. */
static const struct foreign_key {
    const char *name;
    double neutral;
    bool only_sampling;
} foreign_keys[] = {
    {"num_beam_groups", 1, false},
    {"penalty_alpha", 0, false},
    {"guidance_scale", 1, false},
    {"encoder_repetition_penalty", 1, false},
    {"exponential_decay_length_penalty", 0, false},
    {"sequence_bias", 0, false},
    {"force_words_ids", 0, false},
    {"typical_p", 1, true},
    {"epsilon_cutoff", 0, true},
    {"eta_cutoff", 0, true},
};

static weft_status refuse_foreign(const json_t *config, bool samples)
{
    for (size_t i = 0; i < sizeof foreign_keys / sizeof foreign_keys[0]; i++) {
        const struct foreign_key *key = &foreign_keys[i];
        const json_t *value = json_object_get(config, key->name);
        const bool neutral = value == NULL || json_is_null(value) ||
                             (json_is_number(value) && json_number_value(value) == key->neutral);
        if (!neutral && (samples || !key->only_sampling)) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED,
                             "the search has no %s; remove that key to decode without it",
                             key->name);
        }
    }
    return WEFT_OK;
}

/* Rewrites JSON as an INI value: 7 stays, [1,2] is "1,2", and [[1,2],[3]] is "1 2,3". */
static void flatten(char *text)
{
    size_t depth = 0;
    char *to = text;
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '[' || *at == ']') {
            depth = *at == '[' ? depth + 1 : depth - 1;
        } else if (*at == ',' && depth > 1) {
            *to++ = ' ';
        } else if (*at != '"') {
            *to++ = *at;
        }
    }
    *to = '\0';
}

static weft_status set_exported(weft_options *options, const search_key *key, const json_t *value)
{
    if (value == NULL || json_is_null(value)) {
        return WEFT_OK;
    }
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    if (text == NULL) {
        return out_of_memory();
    }
    flatten(text);
    weft_status status = weft_options_set(options, key->name, text);
    free(text);
    return failing_in(key->exported_as, status);
}

/* A text or a list of them, which an INI value could not always spell. */
static weft_status read_exported_stops(stop_list *stops, const json_t *value)
{
    if (value == NULL || json_is_null(value)) {
        return WEFT_OK;
    }
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        const char *text =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        if (text == NULL) {
            return weft_fail(WEFT_ERROR_CONFIG, "stop_strings must be a text or a list of texts");
        }
        TRY(stops_add(stops, text));
    }
    return WEFT_OK;
}

weft_status settings_read_generation(search_settings *settings, const json_t *config)
{
    settings->beams = 1;
    settings->length_penalty = 1;
    settings->top_k = 50;

    weft_options *options = NULL;
    weft_status status = settings_open_blank(&options);
    for (const search_key *key = search_keys; status == WEFT_OK && key->name != NULL; key++) {
        if (key->exported_as != NULL) {
            const json_t *value = json_object_get(config, key->exported_as);
            status = key->type == FIELD_STOPS ? read_exported_stops(&settings->stop, value)
                                              : set_exported(options, key, value);
        }
    }
    if (status == WEFT_OK) {
        status = settings_read_keys(settings, options);
    }
    weft_options_free(options);
    return status == WEFT_OK ? refuse_foreign(config, settings->sample) : status;
}
