/* SentencePiece's character map: a double-array trie, whose values point into a list of texts. */
#ifndef DECODER_TEXT_PRECOMPILED_H
#define DECODER_TEXT_PRECOMPILED_H

#include "decoder/text/buffer.h"

/* Start from a zeroed one, and free `data.bytes`. */
typedef struct character_map {
    text_buffer data; /* the trie's size in bytes, the trie, and texts with a NUL after each */
    size_t unit_count;
} character_map;

weft_status character_map_read(character_map *map, weft_string base64);
void character_map_apply(const character_map *map, weft_string text, text_buffer *mapped);

#endif
