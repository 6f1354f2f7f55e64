/* Encoding as a tokenizer.json describes it. */
#ifndef DECODER_TEXT_PIPELINE_H
#define DECODER_TEXT_PIPELINE_H

#include "decoder/text/normalizer.h"
#include "decoder/text/pre_tokenizer.h"
#include "decoder/text/subword.h"
#include "decoder/text/tokenizer.h"

/* A token that is found in the text before the rest is cut into words. */
typedef struct added_token {
    int64_t id;
    bool is_single_word; /* it does not count within a word */
    bool strips_left;    /* it takes in the white space on that side */
    bool strips_right;
    bool is_passed_over; /* it is read as ordinary text */
} added_token;

/* The text is searched twice for added tokens. */
typedef enum text_stage {
    STAGE_RAW,
    STAGE_NORMALIZED,
    STAGE_COUNT
} text_stage;

typedef struct text_pipeline {
    added_token *added;
    token_trie added_at[STAGE_COUNT]; /* to positions in `added` */
    text_normalizer normalizer;
    pre_tokenizer cutter;
    subword_model model;
    id_buffer before; /* the special tokens around a text */
    id_buffer after;
} text_pipeline;

weft_status pipeline_encode(const text_pipeline *pipeline, weft_string text, special_tokens special,
                            id_buffer *ids);

/* Accepts NULL, and one that is only partly read. */
void pipeline_free(text_pipeline *pipeline);

#endif
