#include "decoder/text/unicode.h"

#include <string.h>

#include <utf8proc.h>

static ptrdiff_t read_character(weft_string text, size_t at, utf8proc_int32_t *character)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.bytes + at;
    if (*bytes < 0x80) {
        *character = *bytes;
        return 1;
    }
    return utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.length - at), character);
}

weft_status unicode_check(weft_string text)
{
    for (size_t at = 0; at < text.length;) {
        utf8proc_int32_t character = 0;
        ptrdiff_t length = read_character(text, at, &character);
        if (length < 0) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "byte %zu (0x%02X) is not UTF-8", at + 1,
                             (unsigned char)text.bytes[at]);
        }
        at += (size_t)length;
    }
    return WEFT_OK;
}

size_t unicode_mark_length(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

int32_t unicode_next(weft_string text, size_t *at)
{
    utf8proc_int32_t character = 0;
    ptrdiff_t length = read_character(text, *at, &character);
    *at += length > 0 ? (size_t)length : 1;
    return length > 0 ? character : UNICODE_REPLACEMENT;
}

int32_t unicode_previous(weft_string text, size_t *at)
{
    do {
        (*at)--;
    } while (*at > 0 && (text.bytes[*at] & 0xC0) == 0x80);
    size_t start = *at;
    return unicode_next(text, &start);
}

bool unicode_is_space(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return (character >= '\t' && character <= '\r') || character == 0x85 ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool unicode_is_word(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    bool is_joiner = character == 0x200C || character == 0x200D;
    bool is_circled_letter = character >= 0x24B6 && character <= 0x24E9;
    /* The range holds all letters and marks, decimal digits and numbers that are letters. */
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
           category == UTF8PROC_CATEGORY_PC || is_joiner || is_circled_letter;
}

size_t unicode_skip_spaces(weft_string text, size_t at)
{
    size_t next = at;
    while (next < text.length && unicode_is_space(unicode_next(text, &next))) {
        at = next;
    }
    return at;
}

size_t unicode_skip_spaces_back(weft_string text, size_t at)
{
    size_t previous = at;
    while (previous > 0 && unicode_is_space(unicode_previous(text, &previous))) {
        at = previous;
    }
    return at;
}

int32_t unicode_to_case(int32_t character, letter_case wanted)
{
    if (wanted == CASE_KEEP) {
        return character;
    }
    return wanted == CASE_LOWER ? utf8proc_tolower(character) : utf8proc_toupper(character);
}
