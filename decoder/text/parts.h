/* What a text_tokenizer holds, and the readers that fill it from JSON. */
#ifndef DECODER_TEXT_PARTS_H
#define DECODER_TEXT_PARTS_H

#include "decoder/text/detokenizer.h"
#include "decoder/text/pipeline.h"

struct text_tokenizer {
    tokenizer_source source; /* with a copy of its path */
    token_vocabulary vocabulary;
    token_vocabulary added;   /* these are looked up first */
    token_vocabulary special; /* those that a text can leave out */
    text_pipeline *pipeline;  /* NULL where text is split into words or characters */
    weft_string space;        /* the token for it among characters */
    text_detokenizer detokenizer;

    /* The steps' strings lie in these. */
    json_t *description; /* the file, less its long lists; NULL unless it is JSON */
    json_t *config;      /* tokenizer_config.json, or NULL */
};

/* Reads the file at `source.path` and those beside it. */
weft_status read_json_tokenizer(text_tokenizer *tokenizer);

/* These take their part of `description` and `config`. */
weft_status read_added_tokens(text_tokenizer *tokenizer);
weft_status read_post_processor(text_tokenizer *tokenizer);
weft_status read_decoder(text_tokenizer *tokenizer);

/* The token that a key of `config` names, such as "bos_token", or `fallback`. */
weft_string named_token(const json_t *config, const char *key, const char *fallback);

#endif
