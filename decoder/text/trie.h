/* Finds the tokens that begin a text. A zeroed trie is empty. */
#ifndef DECODER_TEXT_TRIE_H
#define DECODER_TEXT_TRIE_H

#include "decoder/text/vocabulary.h"

#define TRIE_ROOT 0

typedef struct token_trie {
    struct trie_edge *edges; /* a hash table, by node and byte, that is at most half full */
    size_t capacity;
    uint32_t count;
} token_trie;

/* `value` is from 0 to INT32_MAX, and replaces any that the key had. An empty key is left out. */
weft_status trie_add(token_trie *trie, weft_string key, int64_t value);

/* Adds each token with its id. */
weft_status trie_add_vocabulary(token_trie *trie, const token_vocabulary *vocabulary);
void trie_clear(token_trie *trie);

/* Moves `*node` on by a byte, and gives the value there or -1. False if no key goes on so. */
bool trie_step(const token_trie *trie, uint32_t *node, char byte, int64_t *value);

/* The length of the longest key that goes on from `node` as `text` begins, or 0. */
size_t trie_longest(const token_trie *trie, uint32_t node, weft_string text, int64_t *value);

#endif
