/*
 * Text and ids that grow. A zeroed one is empty. One that cannot grow remembers it and drops what
 * follows, so that a writer checks once, at its end.
 */
#ifndef DECODER_TEXT_BUFFER_H
#define DECODER_TEXT_BUFFER_H

#include <stdbool.h>
#include <string.h>

#include <weft/weft.h>

typedef struct text_buffer {
    char *bytes; /* NULL, or with a NUL after them */
    size_t length;
    size_t capacity;
    size_t most; /* the length past which it fails, or 0 for none */
    bool failed;
    bool is_too_long; /* that is why */
} text_buffer;

/* The longest that a tokenizer's steps may make a text. Each could double it, and more. */
size_t longest_from(size_t length);
weft_status fail_too_long(void);

void buffer_add(text_buffer *buffer, weft_string text);
void buffer_add_character(text_buffer *buffer, int32_t character);

/* Adds `text` with each `old` in it replaced. `old` is not empty. */
void buffer_add_replaced(text_buffer *buffer, weft_string text, weft_string old, weft_string fresh);

/* Removes the first `count` bytes. */
void buffer_drop(text_buffer *buffer, size_t count);
void buffer_empty(text_buffer *buffer);

/* Fails if any bytes were dropped. */
weft_status buffer_check(const text_buffer *buffer);

/* Frees the bytes, and fails likewise or else returns `status`. */
weft_status buffer_close(text_buffer *buffer, weft_status status);

/* Valid until the buffer changes, and followed by a NUL. */
static inline weft_string buffer_text(const text_buffer *buffer)
{
    return (weft_string){buffer->bytes != NULL ? buffer->bytes : "", buffer->length};
}

typedef struct id_buffer {
    int64_t *ids;
    size_t count;
    size_t capacity;
    bool failed;
} id_buffer;

void id_buffer_add(id_buffer *list, int64_t id);

/* Grows the array at `*items` to hold `count` items, and zeroes the new ones. */
bool array_reserve(void *items, size_t *capacity, size_t count, size_t item_size);

/* ---- Text that is only looked at ---- */

static inline weft_string string_of(const char *text)
{
    return (weft_string){text, strlen(text)};
}

static inline weft_string string_part(weft_string text, size_t start, size_t end)
{
    return (weft_string){text.bytes + start, end - start};
}

static inline weft_string string_from(weft_string text, size_t start)
{
    return string_part(text, start, text.length);
}

static inline bool string_starts(weft_string text, weft_string start)
{
    return text.length >= start.length && memcmp(text.bytes, start.bytes, start.length) == 0;
}

static inline bool string_equal(weft_string first, weft_string second)
{
    return first.length == second.length && string_starts(first, second);
}

#endif
