/* A hypothesis about a recording while it is put together. Start from zeros and a tokenizer. */
#ifndef DECODER_SPEECH_TRANSCRIPT_H
#define DECODER_SPEECH_TRANSCRIPT_H

#include <weft/decoder.h>

#include "decoder/text/buffer.h"
#include "decoder/text/tokenizer.h"

/* A segment whose text is the written tokens from the end of the one before. */
typedef struct timed_span {
    double start;
    double end;
    size_t written_end;
} timed_span;

typedef struct speech_transcript {
    const text_tokenizer *tokenizer;
    special_tokens special;
    id_buffer tokens;
    id_buffer written; /* those of them that make the text */
    timed_span *spans;
    size_t span_count;
    size_t span_capacity;
    weft_ending ending;
} speech_transcript;

weft_status transcript_add(speech_transcript *transcript, int64_t id, bool written);

/* Makes a segment of the tokens since the last one, unless none of them is written. */
weft_status transcript_close_segment(speech_transcript *transcript, double start, double end);

/* Appends it to a result's hypotheses. */
weft_status transcript_publish(const speech_transcript *transcript, double score,
                               weft_result *result);

void transcript_clear(speech_transcript *transcript);

#endif
