/* A section's keys win over an export's generation_config.json, and that over the library. */
#include "tools/daemon/decoders/defaults.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "tools/common/status.h"
#include "tools/common/text.h"

#define LIBRARY_TOKENS 256
#define LIBRARY_BEAMS 5 /* but an export has 1 */
#define AUDIO_SECONDS "3600"

const char *const sampling_keys[] = {"temperature", "top_k", "top_p", "min_p", NULL};

/* ---- What an export says ---- */

/* NULL if it is absent, or so bad that the decoder will refuse it. */
static json_t *read_object(const char *folder, const char *name)
{
    char *path = NULL;
    char *text = NULL;
    size_t size = 0;
    if (asprintf(&path, "%s/%s", folder, name) < 0) {
        return NULL;
    }
    json_t *object = weft_file_read(path, &text, &size) == WEFT_OK
                         ? json_loads(skip_byte_order_mark(text), 0, NULL)
                         : NULL;
    free(text);
    free(path);
    return object;
}

/* `model` may also be the export's subfolder with the graphs. NULL if it is a file. */
static json_t *read_generation(const char *model)
{
    static const char *const places[][2] = {
        {"config.json", "generation_config.json"},
        {"../config.json", "../generation_config.json"},
    };
    for (size_t i = 0; model != NULL && i < sizeof places / sizeof *places; i++) {
        json_t *config = read_object(model, places[i][0]);
        json_t *generation = config != NULL ? read_object(model, places[i][1]) : NULL;
        if (generation != NULL) {
            json_decref(config);
            return generation;
        }
        if (config != NULL) {
            return config;
        }
    }
    return NULL;
}

static size_t exported_count(const json_t *generation, const char *key, size_t otherwise)
{
    const json_t *value = json_object_get(generation, key);
    const char *text = json_string_value(value);
    double number = text != NULL ? strtod(text, NULL) : json_number_value(value);
    return number >= 1 && number <= INT32_MAX ? (size_t)number : otherwise;
}

/* ---- What is in force ---- */

static bool has_key(const weft_options *options, const char *key)
{
    return weft_options_text(options, key, 0) != NULL;
}

static size_t count_in(const weft_options *options, const char *key, size_t otherwise)
{
    return has_key(options, key) ? (size_t)weft_options_number(options, key, 0) : otherwise;
}

/* A max_length counts the prompt, which has a token at least. */
static size_t default_tokens(const weft_options *options, const json_t *generation)
{
    size_t length = exported_count(generation, "max_length", LIBRARY_TOKENS + 1);
    size_t exported = exported_count(generation, "max_new_tokens", length - 1);
    return count_in(options, "max_new_tokens", count_in(options, "max_length", exported + 1) - 1);
}

static bool samples(const weft_options *options)
{
    bool is_shaped = false;
    for (const char *const *key = sampling_keys; *key != NULL; key++) {
        is_shaped |= has_key(options, *key);
    }
    return count_in(options, "sample", is_shaped) != 0;
}

static size_t default_beams(const weft_options *options, const json_t *generation)
{
    if (samples(options) || has_key(options, "blank_id")) {
        return count_in(options, "beams", 1);
    }
    size_t exported = exported_count(generation, "num_beams", 1);
    return count_in(options, "beams", generation != NULL ? exported : LIBRARY_BEAMS);
}

static weft_status cut(weft_options *options, const char *key, size_t *value, const char *limit_key)
{
    size_t limit = (size_t)weft_options_number(options, limit_key, 0);
    if (*value <= limit) {
        return WEFT_OK;
    }
    *value = limit;
    char text[24];
    (void)snprintf(text, sizeof text, "%zu", limit);
    return weft_options_set(options, key, text);
}

weft_status cut_defaults(weft_options *options, search_width *width)
{
    json_t *generation = read_generation(weft_options_text(options, "model", 0));
    size_t tokens = default_tokens(options, generation);
    *width = (search_width){
        default_beams(options, generation),
        count_in(options, "n_best", exported_count(generation, "num_return_sequences", 1)),
    };
    json_decref(generation);
    TRY(cut(options, "max_new_tokens", &tokens, "max_tokens"));
    TRY(cut(options, "beams", &width->beams, "max_hypotheses"));
    TRY(cut(options, "n_best", &width->n_best, "max_hypotheses"));
    return weft_options_set_default(options, "max_audio_seconds", AUDIO_SECONDS);
}
