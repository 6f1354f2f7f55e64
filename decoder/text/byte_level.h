/* The two ways in which a vocabulary spells raw bytes. */
#ifndef DECODER_TEXT_BYTE_LEVEL_H
#define DECODER_TEXT_BYTE_LEVEL_H

#include "decoder/text/vocabulary.h"

/* Adds a printable character for each byte of `text`, as GPT-2 has them: a space is "Ġ". */
void byte_level_spell(weft_string text, text_buffer *spelt);

/* The reverse. A token with any other character in it stands for itself. */
void byte_level_read(weft_string token, text_buffer *bytes);

/* The byte of a token such as "<0x0A>", or -1. */
int byte_token_read(weft_string token);

/* Adds the id of such a token for each byte of `text`, or nothing unless all are there. */
bool byte_tokens_add(const token_vocabulary *vocabulary, weft_string text, id_buffer *ids);

#endif
