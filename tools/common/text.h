/* Text from models, files and clients, made safe for a terminal, a log or JSON. */
#ifndef TOOLS_COMMON_TEXT_H
#define TOOLS_COMMON_TEXT_H

#include <stdio.h>

#include <jansson.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* Writes text that a model or a file supplied, with control and stray bytes as in \x1b. */
void print_text(FILE *stream, const char *text);

/* The same for text of several lines, with `separator` in place of each line break. */
void print_lines(FILE *stream, const char *text, const char *separator);

/* What follows the mark that some editors put first, or all of `text` if it has none. */
const char *skip_byte_order_mark(const char *text);

/* The bytes of the UTF-8 character at `text`, or 0 if there is none. */
size_t character_size(const char *text);

/* A JSON string; null for NULL. Bytes that are not UTF-8 become U+FFFD. NULL if out of memory. */
json_t *text_to_json(const char *text);

/* An array of such strings. */
json_t *texts_to_json(const char *const *texts, size_t count);

/* Appends `item` to the array, taking it over. If either is NULL, releases both and sets NULL. */
void append_or_drop(json_t **array, json_t *item);

#endif
