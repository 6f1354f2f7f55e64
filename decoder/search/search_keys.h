/* The table of the search's keys, for those who read settings from somewhere. */
#ifndef DECODER_SEARCH_SEARCH_KEYS_H
#define DECODER_SEARCH_SEARCH_KEYS_H

#include "decoder/search/settings.h"

typedef enum field_type {
    FIELD_COUNT,
    FIELD_REAL,
    FIELD_FLAG,
    FIELD_SEED,
    FIELD_STOPPING,
    FIELD_IDS,
    FIELD_WORDS,
    FIELD_STOPS
} field_type;

typedef struct search_key {
    const char *name;
    size_t offset;
    field_type type;
    bool needs_logits;
    const char *exported_as; /* in a generation_config.json, or NULL */
} search_key;

/* Ends with one that has no name. */
extern const search_key search_keys[];

static inline bool key_is_list(const search_key *key)
{
    return key->type == FIELD_IDS || key->type == FIELD_WORDS;
}

/* As settings_read_options(), but no key implies another way of searching. */
weft_status settings_read_keys(search_settings *settings, const weft_options *options);

#endif
