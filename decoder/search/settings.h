/* The keys of the search, from a [decoder] section, a generation_config.json or a request. */
#ifndef DECODER_SEARCH_SETTINGS_H
#define DECODER_SEARCH_SETTINGS_H

#include <jansson.h>

#include <weft/decoder.h>

#include "decoder/step/member.h"
#include "decoder/stops.h"

/* The choices of the key early_stopping. */
typedef enum stopping_rule {
    STOP_WHEN_UNLIKELY, /* "false" */
    STOP_WHEN_FULL,     /* "true" */
    STOP_WHEN_CERTAIN   /* "never" */
} stopping_rule;

/* Each field is the key of its name. It owns its lists. */
typedef struct search_settings {
    id_list end_id;
    size_t beams; /* 0 if not given */
    size_t n_best;
    double length_penalty;
    stopping_rule early_stopping;

    size_t max_length; /* with the prompt; 0 if max_new_tokens decides */
    size_t max_new_tokens;
    size_t min_length;
    size_t min_new_tokens;

    double repetition_penalty;
    size_t no_repeat_ngram_size;
    size_t source_no_repeat_ngram_size;
    id_list forced_first_id; /* none or one */
    id_list forced_last_id;
    id_list suppress_ids;
    id_list begin_suppress_ids;
    id_list bad_word_ids; /* each word's ids, and then -1 */
    stop_list stop;
    bool renormalize;
    id_list shortlist;

    bool sample;
    double temperature;
    size_t top_k; /* 0 for all */
    double top_p;
    double min_p;
    int64_t seed; /* -1 for a new one each time */

    size_t batch_size;
    bool end_id_is_chosen; /* by the user: small exports often name one that they cannot give */
} search_settings;

/* The defaults. Call settings_clear() at the end, also after a failure of the others. */
void settings_init(search_settings *settings);
void settings_clear(search_settings *settings);

weft_status settings_copy(const search_settings *settings, search_settings *copy);

/*
 * Each of these three changes just the keys that it is given, so the last to give one wins.
 *
 * `config` is a generation_config.json, or an older model's config.json. With it come the defaults
 * of transformers: one beam, a length penalty of 1 and a top_k of 50.
 */
weft_status settings_read_generation(search_settings *settings, const json_t *config);
weft_status settings_read_options(search_settings *settings, const weft_options *options);

/* Of its `settings`, the keys in `others`, which is NULL or ends with NULL, are passed over. */
weft_status settings_read_request(search_settings *settings, const weft_request *request,
                                  const weft_options *blank, const char *const *others);

/* Options with no key of the search. Requests are parsed in a copy, and so read no file. */
weft_status settings_open_blank(weft_options **options);

/* The first key that is set and that only works on logits, or NULL. */
const char *settings_key_for_logits(const search_settings *settings);

/* For a list that its holder frees. */
weft_status id_list_append(id_list *list, const int64_t *ids, size_t count);

static inline bool id_list_has(id_list list, int64_t id)
{
    for (size_t i = 0; i < list.count; i++) {
        if (list.ids[i] == id) {
            return true;
        }
    }
    return false;
}

#endif
