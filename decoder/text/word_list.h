/* The plain kinds of text: words or characters from a list, and ids in decimal. */
#ifndef DECODER_TEXT_WORD_LIST_H
#define DECODER_TEXT_WORD_LIST_H

#include "decoder/text/tokenizer.h"
#include "decoder/text/vocabulary.h"

/* Reads a file with one token a line. A token's id is its line, counted from 0. */
weft_status word_list_read(const tokenizer_source *source, token_vocabulary *vocabulary);

/*
 * White space at the ends of `text` does not count. Between characters, a run of it is one token,
 * which is spelt as `space`.
 */
weft_status word_list_encode(const tokenizer_source *source, const token_vocabulary *vocabulary,
                             weft_string space, weft_string text, id_buffer *ids);

#endif
