/* Telling a request's callback of tokens and of progress. Without a callback it does nothing. */
#ifndef DECODER_SPEECH_REPORTER_H
#define DECODER_SPEECH_REPORTER_H

#include <weft/decoder.h>

#include "decoder/text/tokenizer.h"

typedef struct token_reporter {
    const weft_request *request;
    text_stream *stream;
    double progress; /* as last told; it never falls */
} token_reporter;

/* Call reporter_clear() whether or not this succeeds. */
weft_status reporter_init(token_reporter *reporter, const weft_request *request,
                          const text_tokenizer *tokenizer, special_tokens special);
void reporter_clear(token_reporter *reporter);

/* A token that is not `written`, such as a timestamp, adds nothing to the text. */
weft_status report_token(token_reporter *reporter, int64_t id, bool written, double progress);

/* Tells of progress that no token has brought. */
weft_status report_progress(token_reporter *reporter, double progress);

/* Tells of any text that was held back, and that all is done. */
weft_status report_end(token_reporter *reporter);

#endif
