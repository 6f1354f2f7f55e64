/* utf8proc_map() orders combining marks in quadratic time, so that part is done here. */
#include "decoder/text/normal_form.h"

#include <stdlib.h>

#include <utf8proc.h>

#include "decoder/text/unicode.h"

/* U+FDFA decomposes into 18 characters. */
#define MOST_PARTS 32

typedef struct character_list {
    utf8proc_int32_t *characters;
    size_t count;
    size_t capacity;
} character_list;

static bool decompose(utf8proc_option_t options, weft_string text, character_list *list)
{
    for (size_t at = 0; at < text.length;) {
        if (!array_reserve(&list->characters, &list->capacity, list->count + MOST_PARTS,
                           sizeof *list->characters)) {
            return false;
        }
        utf8proc_ssize_t count = utf8proc_decompose_char(
            unicode_next(text, &at), list->characters + list->count, MOST_PARTS, options, NULL);
        list->count += count > 0 && count <= MOST_PARTS ? (size_t)count : 0;
    }
    return true;
}

static uint8_t combining_class(int32_t character)
{
    return (uint8_t)utf8proc_get_property(character)->combining_class;
}

/* A stable counting sort. */
static bool order_marks(utf8proc_int32_t *marks, size_t count)
{
    utf8proc_int32_t *sorted = calloc(count, sizeof *sorted);
    if (sorted == NULL) {
        return false;
    }
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[combining_class(marks[i]) + 1]++;
    }
    for (size_t i = 1; i <= UINT8_MAX; i++) {
        starts[i] += starts[i - 1];
    }
    for (size_t i = 0; i < count; i++) {
        sorted[starts[combining_class(marks[i])]++] = marks[i];
    }
    memcpy(marks, sorted, count * sizeof *marks);
    free(sorted);
    return true;
}

static bool order_all_marks(character_list *list)
{
    size_t start = 0;
    for (size_t i = 0; i <= list->count; i++) {
        if (i < list->count && combining_class(list->characters[i]) != 0) {
            continue;
        }
        if (i - start > 1 && !order_marks(list->characters + start, i - start)) {
            return false;
        }
        start = i + 1;
    }
    return true;
}

void normal_form_add(int form, weft_string text, text_buffer *normal)
{
    utf8proc_option_t options = UTF8PROC_STABLE | (form & FORM_COMPATIBLE ? UTF8PROC_COMPAT : 0) |
                                (form & FORM_COMPOSED ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
    character_list list = {0};
    if (decompose(options, text, &list) && order_all_marks(&list)) {
        utf8proc_ssize_t count =
            utf8proc_normalize_utf32(list.characters, (utf8proc_ssize_t)list.count, options);
        for (utf8proc_ssize_t i = 0; list.characters != NULL && i < count; i++) {
            buffer_add_character(normal, list.characters[i]);
        }
    } else {
        normal->failed = true;
    }
    free(list.characters);
}
