/* Requests that arrive over time. */
#include "decoder/decoder.h"

weft_status weft_decoder_serve(weft_decoder *decoder, weft_next_fn *next, weft_done_fn *done,
                               void *user)
{
    if (decoder == NULL || next == NULL || done == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_serve: an argument is NULL");
    }
    for (const weft_request *request = next(user, 1); request != NULL; request = next(user, 1)) {
        weft_result *result = NULL;
        weft_status status = weft_decoder_run(decoder, request, &result);
        done(user, request, status, result);
    }
    return WEFT_OK;
}
