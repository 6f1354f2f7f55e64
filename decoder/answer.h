/* From the tokens that a search finds for a request of text to its stream and its result. */
#ifndef DECODER_ANSWER_H
#define DECODER_ANSWER_H

#include "decoder/search/search.h"
#include "decoder/text/tokenizer.h"

/* A zeroed one answers a blank input. It must not move once it is open. */
typedef struct text_answer {
    size_t input_count;  /* this and the next are set before it is opened */
    size_t prefix_count; /* the prompt's last tokens, which results begin with */

    const text_tokenizer *tokenizer;
    const weft_request *asked;
    const search_task *task;
    size_t prefix_length; /* of its text, in which no stop counts */

    text_stream *stream; /* for `on_token` */
    size_t prefix_told;
    text_buffer streamed;
    size_t sent;       /* the bytes of that which `on_token` has had; the others may begin a stop */
    text_buffer piece; /* what it is being given */
    bool stream_ended;
} text_answer;

/* Gives the task its callbacks. Call answer_clear() whether or not it succeeds. */
weft_status answer_open(text_answer *answer, const text_tokenizer *tokenizer,
                        const weft_request *asked, search_task *task);
void answer_clear(text_answer *answer);

/* Ends the stream of tokens, and makes the result. The caller frees that, also after a failure. */
weft_status answer_finish(text_answer *answer, const search_outcome *outcome, weft_result **result);

#endif
