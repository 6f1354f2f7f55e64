/* Names as people type them. Nothing here depends on the locale. */
#ifndef CORE_CONFIG_TEXT_H
#define CORE_CONFIG_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* The bytes of the blank at the start of `text` (space, tab or no-break space), or 0. */
size_t text_blank(const char *text);

/* Cuts the blanks off both ends, in place. */
char *text_trim(char *text);

/* Lowers ASCII letters, in place. */
char *text_lower(char *text);

/* Whether the `length` bytes at `text` spell `word`, in any letter case. */
bool text_matches(const char *text, size_t length, const char *word);

/* Finds the name that a misspelt `word` most likely stands for. Set `word`, and zero the rest. */
typedef struct spelling {
    const char *word;
    const char *nearest; /* NULL until a name has been considered */
    size_t distance;     /* letters added, dropped, changed or swapped */
} spelling;

void spelling_consider(spelling *guess, const char *name);

/* Adds "; did you mean ...?" to this thread's message, if there is a nearest name. */
void spelling_suggest(const spelling *guess);

#endif
