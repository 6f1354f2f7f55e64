/* What a weft_decoder holds. open.c fills it, and run.c only reads it. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include <weft/decoder.h>

#include "decoder/search/beam.h"
#include "decoder/text/tokenizer.h"

struct weft_decoder {
    size_t member_count;
    ensemble_member *members; /* those whose weight is not zero */
    text_tokenizer *source;
    text_tokenizer *target;
    int64_t source_end_id; /* -1 for none */
    search_settings settings;
};

#endif
