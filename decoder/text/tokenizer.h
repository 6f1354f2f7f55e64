/* Text to ids and back, by words or characters. Without a vocabulary, text is ids in decimal. */
#ifndef DECODER_TEXT_TOKENIZER_H
#define DECODER_TEXT_TOKENIZER_H

#include "decoder/text/unicode.h"
#include "decoder/text/vocabulary.h"

typedef struct text_tokenizer {
    token_vocabulary *vocabulary; /* may be NULL */
    bool by_character;
    letter_case input_case;
    int64_t unknown_id; /* -1 makes unknown input an error */
} text_tokenizer;

/* `ids` needs room for as many ids as `text` has bytes. White space at its ends does not count. */
weft_status tokenizer_encode(const text_tokenizer *tokenizer, const char *text, int64_t *ids,
                             size_t *count);

/* Fails unless `id` can be a token. */
weft_status tokenizer_check(const text_tokenizer *tokenizer, int64_t id);

/* The caller frees `*text`. */
weft_status tokenizer_decode(const text_tokenizer *tokenizer, const int64_t *ids, size_t count,
                             char **text);

#endif
