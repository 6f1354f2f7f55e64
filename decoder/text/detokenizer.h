/*
 * From tokens to text, through a chain of steps. A step passes on what is certain and holds back
 * the rest, so the one chain serves for streaming and for whole texts.
 */
#ifndef DECODER_TEXT_DETOKENIZER_H
#define DECODER_TEXT_DETOKENIZER_H

#include "decoder/text/buffer.h"

#define MOST_DECODING_STEPS 32

typedef enum decoding_kind {
    DECODE_JOIN,          /* puts a space between tokens */
    DECODE_FUSE,          /* the steps after it see one text; so do those after JOIN and BYTES */
    DECODE_BYTES,         /* reads byte-level tokens */
    DECODE_BYTE_FALLBACK, /* reads runs of tokens such as <0x0A> */
    DECODE_METASPACE,     /* `old` is a space; in the first token it is `fresh` */
    DECODE_WORD_PIECE,    /* a space before each token that does not begin with `old` */
    DECODE_WORD_END,      /* `old` is a space; in the last token it is nothing */
    DECODE_REPLACE,       /* `old` by `fresh` */
    DECODE_STRIP,         /* up to so many of `old` from each end */
    DECODE_LOWER,
    DECODE_GATHER /* waits for the end, and passes all on as one token */
} decoding_kind;

/* The strings must outlive the step. */
typedef struct decoding_step {
    decoding_kind kind;
    bool sees_text; /* its pieces are parts of one text, not tokens; detokenizer_add() sets it */
    weft_string old;
    weft_string fresh;
    size_t at_start;
    size_t at_end;
} decoding_step;

/* A zeroed one puts tokens one after another. */
typedef struct text_detokenizer {
    size_t count;
    decoding_step steps[MOST_DECODING_STEPS];
    bool is_fused;
} text_detokenizer;

weft_status detokenizer_add(text_detokenizer *detokenizer, decoding_step step);

/* Adds the steps that take the space out of " ." and " n't". WordPiece's have one more. */
weft_status detokenizer_add_clean_up(text_detokenizer *detokenizer, bool as_word_piece);

typedef struct decoding_stage {
    size_t bytes_seen;
    size_t pieces_seen;
    size_t stripped; /* at the start */
    size_t waiting;  /* those that may turn out to be at the end */
    text_buffer held;
    text_buffer made;
} decoding_stage;

/* One text on its way. Start with all but `detokenizer` zeroed. */
typedef struct detokenizer_run {
    const text_detokenizer *detokenizer;
    decoding_stage stages[MOST_DECODING_STEPS];
    text_buffer text; /* whole characters, with U+FFFD for a NUL; the caller may empty it */
    size_t bytes_pushed;
    bool is_too_long;
} detokenizer_run;

weft_status detokenizer_push(detokenizer_run *run, weft_string token);
weft_status detokenizer_finish(detokenizer_run *run);
void detokenizer_run_clear(detokenizer_run *run);

#endif
