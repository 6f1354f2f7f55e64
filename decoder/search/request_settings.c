/* The settings that one request brings. */
#include <stdio.h>
#include <string.h>

#include "decoder/search/search_keys.h"
#include "decoder/speech/speech.h"
#include "decoder/status.h"

static bool is_among(const char *name, const char *const *names)
{
    while (names != NULL && *names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return names != NULL && *names != NULL;
}

static weft_status set_pair(weft_options *options, const char *name, const char *value)
{
    if (value == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the setting \"%s\" has no value", name);
    }
    for (const search_key *key = search_keys; key->name != NULL; key++) {
        if (strcmp(key->name, name) == 0) {
            const char *none = key->type == FIELD_STOPS ? "''" : key_is_list(key) ? "-1" : "";
            return weft_options_set(options, name, *value == '\0' ? none : value);
        }
        if (key->exported_as != NULL && strcmp(key->exported_as, name) == 0) {
            return weft_fail(WEFT_ERROR_CONFIG, "unknown key \"%s\"; did you mean \"%s\"?", name,
                             key->name);
        }
    }
    /* This names the nearest key, if there is no such key at all. */
    TRY(weft_options_set(options, name, value));
    if (is_among(name, speech_keys)) {
        return speech_refuse_key(name);
    }
    return weft_fail(WEFT_ERROR_CONFIG, "%s is set when a decoder is opened, not for a request",
                     name);
}

static weft_status set_count(weft_options *options, const char *name, size_t count)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%zu", count);
    return count > 0 ? weft_options_set(options, name, text) : WEFT_OK;
}

static weft_status set_request(weft_options *options, const weft_request *request,
                               const char *const *others)
{
    for (const char *const *pair = request->settings; pair != NULL && *pair != NULL; pair += 2) {
        if (pair[1] == NULL || !is_among(pair[0], others)) {
            TRY(set_pair(options, pair[0], pair[1]));
        }
    }
    TRY(set_count(options, "beams", request->beams));
    TRY(set_count(options, "n_best", request->n_best));
    return set_count(options, "max_new_tokens", request->max_new_tokens);
}

static weft_status read_request_keys(search_settings *settings, const weft_request *request,
                                     const weft_options *blank, const char *const *others)
{
    if (request->settings == NULL && request->beams == 0 && request->n_best == 0 &&
        request->max_new_tokens == 0) {
        return WEFT_OK;
    }
    weft_options *options = NULL;
    TRY(weft_options_copy(blank, &options));
    weft_status status = set_request(options, request, others);
    if (status == WEFT_OK) {
        status = settings_read_options(settings, options);
    }
    weft_options_free(options);
    return status == WEFT_ERROR_CONFIG ? WEFT_ERROR_ARGUMENT : status;
}

weft_status settings_read_request(search_settings *settings, const weft_request *request,
                                  const weft_options *blank, const char *const *others)
{
    TRY(read_request_keys(settings, request, blank, others));
    if (request->stop != NULL) {
        buffer_empty(&settings->stop);
    }
    for (const char *const *text = request->stop; text != NULL && *text != NULL; text++) {
        TRY(stops_add(&settings->stop, *text));
    }
    return WEFT_OK;
}
