#include "decoder/speech/reporter.h"

#include <math.h>

#include "decoder/status.h"

weft_status reporter_init(token_reporter *reporter, const weft_request *request,
                          const text_tokenizer *tokenizer, special_tokens special)
{
    *reporter = (token_reporter){.request = request};
    if (request->on_token == NULL) {
        return WEFT_OK;
    }
    return text_stream_open(tokenizer, special, &reporter->stream);
}

void reporter_clear(token_reporter *reporter)
{
    text_stream_free(reporter->stream);
}

static weft_status tell(token_reporter *reporter, int64_t id, const char *text, double progress)
{
    progress = fmin(progress, 1);
    if (id < 0 && text[0] == '\0' && progress <= reporter->progress) {
        return WEFT_OK;
    }
    reporter->progress = fmax(reporter->progress, progress);
    const weft_token token = {
        .size = sizeof token,
        .id = id,
        .text = text,
        .progress = reporter->progress,
    };
    if (reporter->request->on_token(reporter->request->token_user, &token) != 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
    }
    return WEFT_OK;
}

weft_status report_token(token_reporter *reporter, int64_t id, bool written, double progress)
{
    if (reporter->stream == NULL) {
        return WEFT_OK;
    }
    const char *text = "";
    if (written) {
        TRY(text_stream_push(reporter->stream, id, &text));
    }
    return tell(reporter, id, text, progress);
}

weft_status report_progress(token_reporter *reporter, double progress)
{
    return reporter->stream != NULL ? tell(reporter, -1, "", progress) : WEFT_OK;
}

weft_status report_end(token_reporter *reporter)
{
    if (reporter->stream == NULL) {
        return WEFT_OK;
    }
    const char *text = "";
    TRY(text_stream_finish(reporter->stream, NULL, 0, &text));
    return tell(reporter, -1, text, 1);
}
