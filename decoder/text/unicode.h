/* UTF-8 text, over utf8proc. Nothing here depends on the locale. */
#ifndef DECODER_TEXT_UNICODE_H
#define DECODER_TEXT_UNICODE_H

#include <stdbool.h>

#include <weft/weft.h>

#define UNICODE_MOST_BYTES 4
#define UNICODE_REPLACEMENT 0xFFFD

typedef enum letter_case {
    CASE_KEEP,
    CASE_LOWER,
    CASE_UPPER
} letter_case;

/* Fails unless `text` is UTF-8. */
weft_status unicode_check(weft_string text);

/* The bytes of a byte-order mark at the start of `text`, or 0. */
size_t unicode_mark_length(const char *text);

/* Reads the character at `*at` and moves past it. A byte that is not UTF-8 reads as U+FFFD. */
int32_t unicode_next(weft_string text, size_t *at);

/* Reads the character before `*at` and moves to its start. */
int32_t unicode_previous(weft_string text, size_t *at);

bool unicode_is_space(int32_t character);

/* As \w has it in Unicode's rules for regular expressions. */
bool unicode_is_word(int32_t character);

/* Where the white space from `at` on ends, and where that before `at` begins. */
size_t unicode_skip_spaces(weft_string text, size_t at);
size_t unicode_skip_spaces_back(weft_string text, size_t at);

int32_t unicode_to_case(int32_t character, letter_case wanted);

#endif
