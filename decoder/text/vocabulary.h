/* A UTF-8 file of tokens, one a line. A token's id is its line, counted from 0. */
#ifndef DECODER_TEXT_VOCABULARY_H
#define DECODER_TEXT_VOCABULARY_H

#include <weft/weft.h>

typedef struct token_vocabulary token_vocabulary;

weft_status vocabulary_open(const char *path, token_vocabulary **vocabulary);
void vocabulary_free(token_vocabulary *vocabulary);

/* Makes vocabulary_find() usable. Fails if a token is listed twice. */
weft_status vocabulary_index(token_vocabulary *vocabulary);

/* The id of `token`, or -1. */
int64_t vocabulary_find(const token_vocabulary *vocabulary, const char *token);

/* Fails unless `id` has a token. */
weft_status vocabulary_check(const token_vocabulary *vocabulary, int64_t id);
const char *vocabulary_token(const token_vocabulary *vocabulary, int64_t id);
const char *vocabulary_path(const token_vocabulary *vocabulary);

#endif
