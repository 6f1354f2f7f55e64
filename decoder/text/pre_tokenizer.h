/* The "pre_tokenizer" of a tokenizer.json: steps that cut text into words, and respell them. */
#ifndef DECODER_TEXT_PRE_TOKENIZER_H
#define DECODER_TEXT_PRE_TOKENIZER_H

#include "decoder/text/component.h"
#include "decoder/text/pattern.h"

typedef enum cutting_kind {
    CUT_SPLIT,  /* at `pattern` */
    CUT_MARK,   /* writes `mark` for each space, and before a word that does not begin with one */
    CUT_RESPELL /* as byte-level characters */
} cutting_kind;

/* What becomes of the matches of a split. */
typedef enum split_behavior {
    SPLIT_REMOVED,
    SPLIT_ISOLATED,
    SPLIT_WITH_PREVIOUS,
    SPLIT_WITH_NEXT,
    SPLIT_CONTIGUOUS
} split_behavior;

typedef struct cutting_step {
    cutting_kind kind;
    text_pattern pattern;
    split_behavior behavior;
    bool is_inverted;
    weft_string mark;
    prepend_scheme scheme;
} cutting_step;

/* A zeroed one takes all of a text for one word. */
typedef struct pre_tokenizer {
    size_t count;
    cutting_step steps[MOST_TEXT_STEPS];
} pre_tokenizer;

/* `component` must outlive it. Clear it after a failure too. */
weft_status pre_tokenizer_read(pre_tokenizer *cutter, json_t *component);
void pre_tokenizer_clear(pre_tokenizer *cutter);

/* A word is not empty, and is valid during the call. */
typedef weft_status word_fn(void *user, weft_string word);

/* `is_first` says that nothing comes before `text` in the input. */
weft_status pre_tokenizer_cut(const pre_tokenizer *cutter, weft_string text, bool is_first,
                              word_fn *take, void *user);

#endif
