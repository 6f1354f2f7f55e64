/* The table of options. It feeds the INI reader, the setter and the reference page. */
#ifndef CORE_CONFIG_KEYS_H
#define CORE_CONFIG_KEYS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum section_kind {
    SECTION_RUNTIME = 1,
    SECTION_PROVIDER = 2,
    SECTION_SESSION = 4,
    SECTION_DECODER = 8,
    SECTION_SERVER = 16
} section_kind;

typedef enum key_type {
    KEY_TEXT,
    KEY_NAME, /* text with no comma in it */
    KEY_PATH,
    KEY_CHOICE,
    KEY_BOOLEAN,
    KEY_INTEGER,
    KEY_REAL
} key_type;

typedef struct config_key {
    const char *name;
    unsigned sections; /* the kinds in which it may stand */
    key_type type;
    const char *fallback; /* as a user would write it, or NULL for none */
    const char *help;
    bool is_list;
    bool is_for_machine; /* and so stays out of bundles */
    const char *choices; /* such as "left|right" */
    double least;        /* the range of a number */
    double most;
} config_key;

extern const config_key config_keys[];
extern const size_t config_key_count;

#endif
