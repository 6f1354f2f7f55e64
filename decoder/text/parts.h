/* What a text_tokenizer holds, for the files that fill it. */
#ifndef DECODER_TEXT_PARTS_H
#define DECODER_TEXT_PARTS_H

#include <jansson.h>

#include "decoder/text/detokenizer.h"
#include "decoder/text/tokenizer.h"
#include "decoder/text/vocabulary.h"

struct text_tokenizer {
    tokenizer_source source; /* with a copy of its path */
    token_vocabulary vocabulary;
    token_vocabulary added;   /* these come first, and are never part of another token */
    token_vocabulary special; /* those of them that a text can leave out */
    weft_string space;        /* the token for it, in a list of characters */
    text_detokenizer detokenizer;
    json_t *description; /* what the steps' strings lie in; NULL unless the file was JSON */
};

#endif
