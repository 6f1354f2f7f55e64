/* What a weft_decoder holds. open.c fills it, and the rest only reads it. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include <weft/decoder.h>

#include "decoder/search/settings.h"
#include "decoder/speech/speech.h"
#include "decoder/step/runner.h"
#include "decoder/text/tokenizer.h"

struct weft_decoder {
    size_t member_count;
    step_member **members;  /* those whose weight is not zero, with language models last */
    model_runner *selector; /* picks candidates from the members' logits; NULL if none gives any */
    text_tokenizer *source;
    text_tokenizer *target; /* may be the same */
    int64_t source_end_id;  /* -1 for none */
    search_settings settings;
    weft_options *blank;  /* for settings_read_request() */
    speech_model *speech; /* NULL for a decoder of text */
};

#endif
