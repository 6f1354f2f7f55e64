/* The value of a key: split into items, checked against the key's type, and converted. */
#ifndef CORE_CONFIG_SETTING_H
#define CORE_CONFIG_SETTING_H

#include "core/base/memory.h"
#include "core/config/keys.h"

typedef struct setting_item {
    const char *text;
    double number;
} setting_item;

typedef struct setting {
    const char *key;    /* in lower case; a provider's is "provider.key" */
    const char *origin; /* "file:line", or NULL if it comes from no file */
    setting_item *items;
    size_t count;
    struct setting *next; /* in its section */
} setting;

/*
 * Fills in the items of `result`, in `memory`. `file` is where `text` stands, or NULL. Text from a
 * file may be quoted and may end in a comment, and its paths start at the file's folder; other
 * text is taken as it is, but for the items of a list.
 */
weft_status setting_parse(region *memory, const config_key *key, const char *text, const char *file,
                          setting *result);

/* Fails unless `text` is one of `choices`, such as "a|b|c". */
weft_status setting_check_choice(const char *key, const char *choices, const char *text);

#endif
