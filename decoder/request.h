/* One request: from its text to a task for the search, and from the outcome back to text. */
#ifndef DECODER_REQUEST_H
#define DECODER_REQUEST_H

#include "decoder/search/search.h"
#include "decoder/text/tokenizer.h"

/* It must not move once it has been read. */
typedef struct open_request {
    const weft_decoder *decoder;
    weft_request asked;
    search_settings settings;

    /* The rest is for text. The prompt of a blank input is empty. */
    member_input input;
    search_task task;
    size_t most_steps;
    size_t prefix_count; /* the prompt's last tokens, which results begin with */

    text_stream *stream; /* for `on_token` */
    size_t prefix_told;
    bool stream_ended;
} open_request;

/* Reads and checks a request. Call request_clear() whether or not it succeeds. */
weft_status request_read(open_request *request, const weft_decoder *decoder,
                         const weft_request *given);

/* Also takes a zeroed request. */
void request_clear(open_request *request);

/* Ends the stream of tokens, and makes the result. The caller frees that, also after a failure. */
weft_status request_answer(open_request *request, const search_outcome *outcome,
                           weft_result **result);

#endif
