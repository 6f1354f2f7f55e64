/* Sections of settings, and the files that hold them. */
#ifndef CORE_CONFIG_SECTION_H
#define CORE_CONFIG_SECTION_H

#include <stdio.h>

#include "core/base/table.h"
#include "core/config/setting.h"

#define MOST_KEY_BYTES 256

/* A zeroed section is empty. */
typedef struct section {
    section_kind kind;
    const char *name;
    table settings; /* by key */
    setting *first; /* all that it was ever given, the newest first */
    struct section *next;
} section;

/* A zeroed file is empty. */
typedef struct config_file {
    const char *path;
    section runtime; /* also holds the keys of [server], and of [provider NAME] as "name.key" */
    table named;     /* sessions and decoders, by "kind name" */
    section *first;  /* the same in the file's order */
    section *last;
} config_file;

/* The kind that `word` spells in any letter case. */
weft_status section_kind_from(const char *word, section_kind *kind);

/* Of several kinds, the first. */
const char *section_kind_name(section_kind kind);

/* The row of the table for a key in one of these kinds of section, or NULL. */
const config_key *section_find_key(const char *name, unsigned kinds);

/* The setting of `key` in any letter case, or NULL. */
const setting *section_find(const section *from, const char *key);

/* Replaces any key's value with one from no file. The section's kind picks among rows of a name. */
weft_status section_set(region *memory, section *into, const char *key, const char *value);

/* Adds a copy of a setting that shares no memory with it. */
weft_status section_add_copy(region *memory, section *into, const setting *from);
void section_free(section *unused);

/* If the file is `optional`, one that does not exist reads as empty. */
weft_status config_file_read(region *memory, const char *path, bool optional, config_file *file);

/* The same from a stream, which it closes, for a file whose `path` is set. */
weft_status config_file_parse(region *memory, FILE *stream, config_file *file);
const section *config_file_find(const config_file *file, section_kind kind, const char *name);
void config_file_free(config_file *file);

#endif
