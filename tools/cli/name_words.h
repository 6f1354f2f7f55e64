/* The words that people put in the names of inputs, outputs and dimensions. */
#ifndef TOOLS_CLI_NAME_WORDS_H
#define TOOLS_CLI_NAME_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* A run of letters or of digits. "lstm2_stateOut" has lstm, 2, state and Out. */
typedef struct word {
    const char *text;
    size_t length;
} word;

/* Moves on to the next word, or gives false. Start with the name and a length of 0. */
bool next_word(word *at);

/* Whether it is in a list that ends with NULL, in any case. */
bool word_among(word found, const char *const *list);

/* Whether any word of the name is. `name` may be NULL. */
bool has_word(const char *name, const char *const *list);

/* Whether a dimension's name, which may be NULL, speaks of time or of the batch. */
bool names_time(const char *name);
bool names_batch(const char *name);

#endif
