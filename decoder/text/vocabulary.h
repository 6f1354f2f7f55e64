/* A table of tokens and their ids, searched both ways. A zeroed one is empty. */
#ifndef DECODER_TEXT_VOCABULARY_H
#define DECODER_TEXT_VOCABULARY_H

#include "decoder/text/buffer.h"

#define VOCABULARY_MOST_IDS (1 << 24)

typedef struct token_vocabulary {
    size_t size; /* one more than the highest id */
    text_buffer spellings;
    struct spelling_place *by_id;
    size_t id_capacity;
    struct token_slot *slots; /* a hash table that is at most half full */
    size_t slot_count;
    size_t slots_used;
} token_vocabulary;

/* Copies the token. Where it or its id is there already, the later one is found from now on. */
weft_status vocabulary_add(token_vocabulary *vocabulary, weft_string token, int64_t id);
void vocabulary_clear(token_vocabulary *vocabulary);

/* The id of `token`, or -1. */
int64_t vocabulary_find(const token_vocabulary *vocabulary, weft_string token);

/* The token is followed by a NUL, and valid until one is added. Its `bytes` are NULL for none. */
weft_string vocabulary_token(const token_vocabulary *vocabulary, int64_t id);

#endif
