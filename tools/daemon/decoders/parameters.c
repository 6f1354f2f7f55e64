#include "tools/daemon/decoders/parameters.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/status.h"

/* No other key reaches the library, which checks the values. None of these names a file. */
static const char *const single_keys[] = {
    "beams",
    "n_best",
    "length_penalty",
    "early_stopping",
    "max_new_tokens",
    "max_length",
    "min_new_tokens",
    "min_length",
    "repetition_penalty",
    "no_repeat_ngram_size",
    "source_no_repeat_ngram_size",
    "forced_first_id",
    "renormalize",
    "sample",
    "temperature",
    "top_k",
    "top_p",
    "min_p",
    "seed",
    "language",
    "task",
    "timestamps",
    NULL,
};
static const char *const list_keys[] = {
    "end_id",       "forced_last_id", "suppress_ids", "begin_suppress_ids",
    "bad_word_ids", "shortlist",      NULL,
};

_Static_assert((sizeof single_keys + sizeof list_keys) / sizeof(char *) <= MOST_SETTINGS,
               "a request may give every key");

/* The list's own copy of the name, or NULL. */
static const char *find_name(const char *const *names, const char *name)
{
    while (*names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return *names;
}

const char *parameters_text(const parameters *self, const char *key)
{
    for (const char *const *pair = self->settings; *pair != NULL; pair += 2) {
        if (strcmp(*pair, key) == 0) {
            return pair[1];
        }
    }
    return NULL;
}

void parameters_clear(parameters *self)
{
    for (size_t i = 0; i < self->count; i++) {
        free((void *)self->settings[2 * i + 1]);
    }
    for (size_t i = 0; self->stops[i] != NULL; i++) {
        free((void *)self->stops[i]);
    }
}

/* ---- Setting ---- */

/* An empty list is a value: it empties the decoder's. */
weft_status parameters_set_text(parameters *self, const char *name, const char *text)
{
    const char *single =
        find_name(single_keys, strcmp(name, "max_tokens") == 0 ? "max_new_tokens" : name);
    const char *key = single != NULL ? single : find_name(list_keys, name);
    if (key == NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "the parameter \"%.100s\" is not supported", name);
    }
    if (single != NULL && *text == '\0') {
        return WEFT_OK;
    }
    if (parameters_text(self, key) != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s is given twice", key);
    }
    char *copy = strdup(text);
    if (copy == NULL) {
        return out_of_memory();
    }
    self->settings[2 * self->count] = key;
    self->settings[2 * self->count++ + 1] = copy;
    return WEFT_OK;
}

static weft_status set_stops(parameters *self, const json_t *value)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    if (self->has_stops) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "stop is given twice");
    }
    if (count > MOST_STOPS) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "stop has %zu texts, but may have %d", count,
                         MOST_STOPS);
    }
    self->has_stops = true;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        if (!json_is_string(item)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "stop must be a string or an array of strings");
        }
        self->stops[i] = strdup(json_string_value(item));
        if (self->stops[i] == NULL) {
            return out_of_memory();
        }
    }
    return WEFT_OK;
}

/* As an INI file has it: [1, 2] is "1,2", and [[1, 2], [3]] is "1 2,3". */
static weft_status set_array(parameters *self, const char *name, const json_t *array)
{
    char *text = json_dumps(array, JSON_COMPACT);
    if (text == NULL) {
        return out_of_memory();
    }
    char *end = text;
    size_t depth = 0;
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '[' || *at == ']') {
            depth = *at == '[' ? depth + 1 : depth - 1;
        } else {
            *end++ = (char)(*at == ',' && depth > 1 ? ' ' : *at);
        }
    }
    *end = '\0';
    weft_status status = parameters_set_text(self, name, text);
    free(text);
    return status;
}

weft_status parameters_set(parameters *self, const char *name, const json_t *value)
{
    if (value == NULL || json_is_null(value)) {
        return WEFT_OK;
    }
    if (strcmp(name, "stop") == 0) {
        return set_stops(self, value);
    }
    if (json_is_string(value)) {
        return parameters_set_text(self, name, json_string_value(value));
    }
    if (json_is_boolean(value)) {
        return parameters_set_text(self, name, json_is_true(value) ? "true" : "false");
    }
    if (json_is_number(value)) {
        char text[32];
        (void)snprintf(text, sizeof text, "%.15g", json_number_value(value));
        return parameters_set_text(self, name, text);
    }
    if (json_is_array(value) && find_name(list_keys, name) != NULL) {
        return set_array(self, name, value);
    }
    /* The library refuses these in place of a value, and names what would do. */
    return parameters_set_text(self, name, json_is_array(value) ? "[...]" : "{...}");
}

weft_status parameters_read(parameters *self, const json_t *object, const char *const *others)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value)
    {
        TRY(find_name(others, name) == NULL ? parameters_set(self, name, value) : WEFT_OK);
    }
    return WEFT_OK;
}

/* ---- Limits ---- */

static bool gives(const parameters *self, const char *key)
{
    return parameters_text(self, key) != NULL;
}

/* A request's field wins over its settings, and over the decoder's. */
static void cut(size_t *count, size_t limit, size_t *field)
{
    if (*count > limit) {
        *count = limit;
        *field = limit;
    }
}

weft_status parameters_apply(const parameters *self, const weft_decoder *decoder,
                             const limits *most, size_t input_count, weft_request *asked,
                             size_t *n_best)
{
    asked->stop = self->has_stops ? self->stops : NULL;
    asked->settings = self->count > 0 ? self->settings : NULL;
    size_t beams = 0;
    size_t tokens = 0;
    TRY(weft_decoder_extent(decoder, asked, &beams, n_best, &tokens));

    if (tokens > most->tokens && (gives(self, "max_new_tokens") || gives(self, "max_length"))) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "%zu tokens are asked for, but this server allows %zu (max_tokens)",
                         tokens, most->tokens);
    }
    cut(&tokens, most->tokens, &asked->max_new_tokens);
    cut(&beams, gives(self, "beams") ? SIZE_MAX : most->hypotheses, &asked->beams);
    cut(n_best, gives(self, "n_best") ? SIZE_MAX : most->hypotheses, &asked->n_best);
    const size_t each = beams > *n_best ? beams : *n_best;
    if (input_count > most->hypotheses / each) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the inputs (%zu) times the beams or samples of each (%zu) are more than "
                         "the %zu that this server allows (max_hypotheses)",
                         input_count, each, most->hypotheses);
    }
    return WEFT_OK;
}
