/* UTF-8 text, over utf8proc. Nothing here depends on the locale. */
#ifndef DECODER_TEXT_UNICODE_H
#define DECODER_TEXT_UNICODE_H

#include <stdbool.h>

#include <weft/weft.h>

#define UNICODE_MOST_BYTES 4

typedef enum letter_case {
    CASE_KEEP,
    CASE_LOWER,
    CASE_UPPER
} letter_case;

/* Fails unless `text` is UTF-8, as the other functions need. */
weft_status unicode_check(const char *text);

/* The bytes of a byte-order mark at the start of `text`, or 0. */
size_t unicode_mark_length(const char *text);

/* Whether `text` begins with white space. */
bool unicode_is_space(const char *text);

/* Moves `*text` past its first character, writes that to `to` in a case, and returns its bytes. */
size_t unicode_take(const char **text, letter_case wanted, char *to);

/* What follows the white space at the start of `text`. */
const char *unicode_skip_spaces(const char *text);

#endif
