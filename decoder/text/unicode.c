#include "decoder/text/unicode.h"

#include <string.h>

#include <utf8proc.h>

static ptrdiff_t read_character(const char *text, utf8proc_int32_t *character)
{
    return utf8proc_iterate((const utf8proc_uint8_t *)text,
                            (utf8proc_ssize_t)strnlen(text, UNICODE_MOST_BYTES), character);
}

weft_status unicode_check(const char *text)
{
    for (const char *cursor = text; *cursor != '\0';) {
        utf8proc_int32_t character = 0;
        ptrdiff_t length = read_character(cursor, &character);
        if (length < 0) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "byte %td (0x%02X) is not UTF-8",
                             cursor - text + 1, (unsigned char)*cursor);
        }
        cursor += length;
    }
    return WEFT_OK;
}

size_t unicode_mark_length(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

bool unicode_is_space(const char *text)
{
    utf8proc_int32_t character = 0;
    if (read_character(text, &character) <= 0) {
        return false;
    }
    utf8proc_category_t category = utf8proc_category(character);
    return (character >= '\t' && character <= '\r') || category == UTF8PROC_CATEGORY_ZS ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

size_t unicode_take(const char **text, letter_case wanted, char *to)
{
    utf8proc_int32_t character = 0;
    *text += read_character(*text, &character);
    if (wanted != CASE_KEEP) {
        character =
            wanted == CASE_LOWER ? utf8proc_tolower(character) : utf8proc_toupper(character);
    }
    return (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)to);
}

const char *unicode_skip_spaces(const char *text)
{
    while (unicode_is_space(text)) {
        utf8proc_int32_t character = 0;
        text += read_character(text, &character);
    }
    return text;
}
