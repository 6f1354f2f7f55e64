#include "decoder/text/buffer.h"

#include <stdlib.h>

#include <utf8proc.h>

#include "decoder/status.h"
#include "decoder/text/unicode.h"

/* Unicode's own normal forms can make a text 11 times as long. */
#define MOST_GROWTH 64
#define SPARE_BYTES 4096

size_t longest_from(size_t length)
{
    return MOST_GROWTH * length + SPARE_BYTES;
}

weft_status fail_too_long(void)
{
    return weft_fail(WEFT_ERROR_UNSUPPORTED,
                     "the tokenizer's steps make the text over %d times as long", MOST_GROWTH);
}

bool array_reserve(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity) {
        return true;
    }
    size_t wanted = count / 2 < *capacity ? 2 * *capacity : count;
    wanted = wanted < 16 ? 16 : wanted;
    char *array = NULL;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, wanted, item_size);
    if (array == NULL) {
        return false;
    }
    memset(array + *capacity * item_size, 0, (wanted - *capacity) * item_size);
    memcpy(items, &array, sizeof array);
    *capacity = wanted;
    return true;
}

void buffer_add(text_buffer *buffer, weft_string text)
{
    size_t length = buffer->length + text.length;
    buffer->is_too_long |= buffer->most != 0 && length > buffer->most;
    if (buffer->failed || buffer->is_too_long ||
        !array_reserve(&buffer->bytes, &buffer->capacity, length + 1, 1)) {
        buffer->failed = true;
        return;
    }
    if (text.length > 0) {
        memcpy(buffer->bytes + buffer->length, text.bytes, text.length);
    }
    buffer->length = length;
    buffer->bytes[length] = '\0';
}

void buffer_add_character(text_buffer *buffer, int32_t character)
{
    utf8proc_uint8_t bytes[UNICODE_MOST_BYTES];
    size_t length = (size_t)utf8proc_encode_char(character, bytes);
    buffer_add(buffer, (weft_string){(const char *)bytes, length});
}

void buffer_add_replaced(text_buffer *buffer, weft_string text, weft_string old, weft_string fresh)
{
    const char *found = NULL;
    while ((found = memmem(text.bytes, text.length, old.bytes, old.length)) != NULL) {
        size_t start = (size_t)(found - text.bytes);
        buffer_add(buffer, string_part(text, 0, start));
        buffer_add(buffer, fresh);
        text = string_from(text, start + old.length);
    }
    buffer_add(buffer, text);
}

void buffer_drop(text_buffer *buffer, size_t count)
{
    if (count > 0) {
        buffer->length -= count;
        memmove(buffer->bytes, buffer->bytes + count, buffer->length + 1);
    }
}

void buffer_empty(text_buffer *buffer)
{
    buffer_drop(buffer, buffer->length);
}

weft_status buffer_check(const text_buffer *buffer)
{
    if (buffer->is_too_long) {
        return fail_too_long();
    }
    return buffer->failed ? out_of_memory() : WEFT_OK;
}

weft_status buffer_close(text_buffer *buffer, weft_status status)
{
    status = buffer->failed ? buffer_check(buffer) : status;
    free(buffer->bytes);
    *buffer = (text_buffer){0};
    return status;
}

void id_buffer_add(id_buffer *list, int64_t id)
{
    if (list->failed || !array_reserve(&list->ids, &list->capacity, list->count + 1, sizeof id)) {
        list->failed = true;
        return;
    }
    list->ids[list->count++] = id;
}
