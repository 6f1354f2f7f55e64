#include "tools/cli/npy_strings.h"

#include <string.h>

#include <utf8proc.h>

/* No character takes more room in UTF-8, so the writing never overtakes the reading. */
static bool recode(npy_text form, uint8_t *text, size_t *length)
{
    *length = 0;
    for (size_t i = 0; i < form.width; i++) {
        uint32_t code = 0;
        memcpy(&code, text + i * sizeof code, sizeof code);
        code = form.swapped ? __builtin_bswap32(code) : code;
        if (!utf8proc_codepoint_valid((utf8proc_int32_t)code)) {
            return false;
        }
        *length += (size_t)utf8proc_encode_char((utf8proc_int32_t)code, text + *length);
    }
    return true;
}

weft_status npy_strings_decode(npy_text form, uint8_t *elements, size_t count, weft_string *strings)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t *text = elements + i * npy_text_size(form);
        size_t length = form.width;
        if (form.is_unicode && !recode(form, text, &length)) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "string %zu is not valid Unicode", i);
        }
        while (length > 0 && text[length - 1] == 0) {
            length--;
        }
        strings[i] = (weft_string){(const char *)text, length};
    }
    return WEFT_OK;
}

/* Takes the first character off a string that has one. Negative if it is not UTF-8. */
static int32_t take_character(weft_string *rest)
{
    utf8proc_int32_t code = -1;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)rest->bytes,
                                             (utf8proc_ssize_t)rest->length, &code);
    if (size > 0) {
        *rest = (weft_string){rest->bytes + size, rest->length - (size_t)size};
    }
    return code;
}

size_t npy_strings_width(const weft_value *value)
{
    const weft_string *strings = weft_value_data(value);
    size_t widest = 1;
    for (size_t i = 0; i < weft_value_count(value); i++) {
        size_t width = 0;
        for (weft_string rest = strings[i]; rest.length > 0; width++) {
            int32_t code = take_character(&rest);
            if (code < 0 || (code == 0 && rest.length == 0)) {
                return 0;
            }
        }
        widest = width > widest ? width : widest;
    }
    return widest;
}

void npy_strings_write(const weft_value *value, size_t width, FILE *stream)
{
    const weft_string *strings = weft_value_data(value);
    for (size_t i = 0; i < weft_value_count(value); i++) {
        weft_string rest = strings[i];
        for (size_t written = 0; written < width; written++) {
            int32_t code = rest.length > 0 ? take_character(&rest) : 0;
            (void)fwrite(&code, sizeof code, 1, stream);
        }
    }
}
