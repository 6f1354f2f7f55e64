/*
 * Walks over JSON in place. A tokenizer.json is nearly all vocabulary and merges, and a tree of
 * those would take most of the time to load it. Everything else is left to jansson.
 */
#ifndef DECODER_TEXT_SCANNER_H
#define DECODER_TEXT_SCANNER_H

#include <jansson.h>

#include "decoder/text/buffer.h"

/* After a failure nothing more is read, and every result is empty. */
typedef struct json_scanner {
    const char *at; /* in text that ends with a NUL */
    bool failed;
    bool lacked_memory;
} json_scanner;

void scanner_fail(json_scanner *scanner, bool lacked_memory);

/* The next character that is not white space. */
char scanner_peek(json_scanner *scanner);
void scanner_expect(json_scanner *scanner, char wanted);

/* Whether the array or object has an index-th item. `brackets` is "[]" or "{}". */
bool scanner_has_item(json_scanner *scanner, const char *brackets, size_t index);

/* The result lies in the text or, if that has escapes, in `spare`. */
weft_string scanner_string(json_scanner *scanner, text_buffer *spare);
double scanner_number(json_scanner *scanner);

/* Passes over any value, and checks little of it. */
void scanner_skip(json_scanner *scanner);

/* Any value as a tree, which the caller gives to json_decref(). */
json_t *scanner_value(json_scanner *scanner);

#endif
