#include "tools/common/text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

const char *skip_byte_order_mark(const char *text)
{
    size_t size = strlen(BYTE_ORDER_MARK);
    return strncmp(text, BYTE_ORDER_MARK, size) == 0 ? text + size : text;
}

size_t character_size(const char *text)
{
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
    return size > 0 ? (size_t)size : 0;
}

void print_lines(FILE *stream, const char *text, const char *separator)
{
    while (*text != '\0') {
        unsigned char byte = (unsigned char)*text;
        size_t size = character_size(text);
        bool is_control =
            byte < ' ' || byte == 0x7F || (byte == 0xC2 && (unsigned char)text[1] < 0xA0);
        if (byte == '\n' && separator != NULL) {
            (void)fputs(separator, stream);
        } else if (size == 0 || is_control) {
            (void)fprintf(stream, "\\x%02x", byte);
            size = 1;
        } else {
            (void)fwrite(text, 1, size, stream);
        }
        text += size;
    }
}

void print_text(FILE *stream, const char *text)
{
    print_lines(stream, text, NULL);
}

json_t *text_to_json(const char *text)
{
    if (text == NULL) {
        return json_null();
    }
    char *valid = calloc(strlen(text) + 1, strlen(REPLACEMENT_CHARACTER));
    if (valid == NULL) {
        return NULL;
    }
    for (char *end = valid; *text != '\0';) {
        size_t size = character_size(text);
        end = size > 0 ? mempcpy(end, text, size) : stpcpy(end, REPLACEMENT_CHARACTER);
        text += size > 0 ? size : 1;
    }
    json_t *result = json_string(valid);
    free(valid);
    return result;
}

json_t *texts_to_json(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        append_or_drop(&array, text_to_json(texts[i]));
    }
    return array;
}

void append_or_drop(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}
