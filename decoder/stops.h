/* Texts that end a hypothesis, and that its text leaves out. */
#ifndef DECODER_STOPS_H
#define DECODER_STOPS_H

#include "decoder/text/buffer.h"

/* Each text with a NUL after it. A zeroed list is empty, and its holder frees `bytes`. */
typedef text_buffer stop_list;

/* Fails unless it is UTF-8. An empty text is passed over. */
weft_status stops_add(stop_list *stops, const char *text);

/* The same for a key's item, in which \n stands for a line break and \\ for a backslash. */
weft_status stops_add_escaped(stop_list *stops, const char *item);

/* Where the first stop in `text` begins, at `from` or later; the text's length if there is none. */
size_t stops_find(const stop_list *stops, weft_string text, size_t from);

/* The same for a text that goes on, so that a stop may be cut short by its end. */
size_t stops_find_possible(const stop_list *stops, weft_string text, size_t from);

#endif
