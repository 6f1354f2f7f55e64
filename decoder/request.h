/* One request: from its text to a task for the search. */
#ifndef DECODER_REQUEST_H
#define DECODER_REQUEST_H

#include "decoder/answer.h"

/* It must not move once it has been read. */
typedef struct open_request {
    const weft_decoder *decoder;
    weft_request asked;
    search_settings settings;

    /* The rest is for text. The prompt of a blank input is empty. */
    member_input input;
    search_task task;
    text_answer answer;
} open_request;

/* Reads and checks a request. Call request_clear() whether or not it succeeds. */
weft_status request_read(open_request *request, const weft_decoder *decoder,
                         const weft_request *given);

/* Also takes a zeroed request. */
void request_clear(open_request *request);

#endif
