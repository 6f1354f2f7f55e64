/*
 * Text to ids and back, over any kind of vocabulary. A tokenizer never changes, so many threads
 * may use it at once. All text is UTF-8.
 */
#ifndef DECODER_TEXT_TOKENIZER_H
#define DECODER_TEXT_TOKENIZER_H

#include "decoder/text/unicode.h"

typedef struct text_tokenizer text_tokenizer;

typedef struct tokenizer_source {
    /*
     * A tokenizer.json or a CTC model's vocab.json, with the tokenizer_config.json beside it; any
     * name that does not end in ".json" has one token a line. NULL makes text decimal ids.
     */
    const char *path;

    /* These are for one token a line. */
    bool by_character;
    letter_case input_case;
    bool has_unknown_id; /* without one, unknown input is an error */
    int64_t unknown_id;
    bool may_repeat; /* a token may be on two lines, as is harmless where it is only written */
} tokenizer_source;

/* The tokens that frame an input, such as T5's "</s>", and that are no part of an output's text. */
typedef enum special_tokens {
    WITHOUT_SPECIAL,
    WITH_SPECIAL
} special_tokens;

weft_status tokenizer_open(const tokenizer_source *source, text_tokenizer **tokenizer);
void tokenizer_free(text_tokenizer *tokenizer);

/* The caller frees `*ids`, which has room for one more. */
weft_status tokenizer_encode(const text_tokenizer *tokenizer, const char *text,
                             special_tokens special, int64_t **ids, size_t *count);

/*
 * The caller frees `*text`. An id that a JSON vocabulary lacks gives nothing, since models pad
 * their logits; with the other kinds it is an error.
 */
weft_status tokenizer_decode(const text_tokenizer *tokenizer, const int64_t *ids, size_t count,
                             special_tokens special, char **text);

/* One more than the highest id, or 0 without a vocabulary. */
size_t tokenizer_size(const text_tokenizer *tokenizer);

/* The id of a token as the vocabulary spells it, such as "<|en|>", or -1. */
int64_t tokenizer_find(const text_tokenizer *tokenizer, const char *token);

/* The reverse, or NULL. It lives as long as the tokenizer. */
const char *tokenizer_token(const text_tokenizer *tokenizer, int64_t id);

bool tokenizer_is_special(const text_tokenizer *tokenizer, int64_t id);

/* Fails unless `id` can be a token. */
weft_status tokenizer_check(const text_tokenizer *tokenizer, int64_t id);

/* Fails, naming the first difference, unless each id is the same token in both. */
weft_status tokenizer_check_same(const text_tokenizer *first, const text_tokenizer *second);

/*
 * Decodes an id at a time. Each text is whole characters, possibly none, and is valid until the
 * next call. With that of text_stream_finish(), they add up to what tokenizer_decode() gives.
 */
typedef struct text_stream text_stream;

weft_status text_stream_open(const text_tokenizer *tokenizer, special_tokens special,
                             text_stream **stream);
weft_status text_stream_push(text_stream *stream, int64_t id, const char **text);

/* Pushes the last ids, possibly none, and gives all that was held back. Only freeing may follow. */
weft_status text_stream_finish(text_stream *stream, const int64_t *ids, size_t count,
                               const char **text);
void text_stream_free(text_stream *stream);

#endif
