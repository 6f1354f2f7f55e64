/* The "model" of a tokenizer.json: from one word to its ids. */
#ifndef DECODER_TEXT_SUBWORD_H
#define DECODER_TEXT_SUBWORD_H

#include "decoder/text/scanner.h"
#include "decoder/text/trie.h"

/* The model's object, and where the two long lists that it leaves out lie in the file. */
typedef struct subword_source {
    const json_t *fields;
    json_scanner vocabulary; /* `at` is NULL for a list that is absent */
    json_scanner merges;
} subword_source;

/* The memory that words take turns to use. Start from a zeroed one. */
typedef struct subword_scratch {
    text_buffer spelling;
    id_buffer ids;
    void *places; /* the kinds' own items: one for each part of a word, and a queue */
    size_t place_capacity;
    void *queue;
    size_t queue_capacity;
} subword_scratch;

typedef struct subword_model {
    weft_status (*encode)(const struct subword_model *model, weft_string word,
                          subword_scratch *scratch, id_buffer *ids);
    token_vocabulary *vocabulary;
    int64_t unknown_id; /* -1 for none */
    bool falls_back_to_bytes;
    weft_string prefix; /* of a token that goes on with a word */
    token_trie trie;

    /* BPE */
    weft_string suffix; /* of a token that ends a word */
    bool fuses_unknown;
    bool takes_whole_words;
    struct merge_rule *merges; /* a hash table, by pair */
    size_t merge_capacity;

    /* Unigram */
    double *scores;
    double unknown_score;

    /* WordPiece */
    size_t most_characters;
} subword_model;

/*
 * Fills `model->vocabulary` and the rest. The fields must outlive the model. Clear it after a
 * failure too.
 */
weft_status subword_read(subword_model *model, subword_source *source);
void subword_clear(subword_model *model);

/* Frees the memory, and fails if some was lacking or else returns `status`. */
weft_status subword_scratch_close(subword_scratch *scratch, weft_status status);

/* ---- The kinds. Each finds the vocabulary read, and sets `encode`. ---- */

weft_status bpe_read(subword_model *model, subword_source *source);
weft_status unigram_read(subword_model *model, subword_source *source);
weft_status word_piece_read(subword_model *model, subword_source *source);

/* Adds the unknown token's id for `text`, or fails if there is none. */
weft_status subword_add_unknown(const subword_model *model, weft_string text, id_buffer *ids);

#endif
