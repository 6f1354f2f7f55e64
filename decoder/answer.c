#include "decoder/answer.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/result.h"
#include "decoder/status.h"

static const int64_t *prefix_of(const text_answer *answer)
{
    return answer->task->prompt.ids + answer->task->prompt.count - answer->prefix_count;
}

static const stop_list *stops_of(const text_answer *answer)
{
    return &answer->task->settings->stop;
}

/* The text of a hypothesis, up to any stop. The caller frees it. */
static weft_status write_text(const text_answer *answer, const int64_t *ids, size_t count,
                              char **text, bool *stopped)
{
    TRY(failing_in("the output",
                   tokenizer_decode(answer->tokenizer, ids, count, WITHOUT_SPECIAL, text)));
    const size_t end = stops_find(stops_of(answer), string_of(*text), answer->prefix_length);
    *stopped = (*text)[end] != '\0';
    (*text)[end] = '\0';
    return WEFT_OK;
}

/* All of the text is written anew, since what a token gives depends on those before it. */
static weft_status find_stop(void *user, id_list sequence, bool *stops)
{
    const text_answer *answer = user;
    const size_t first = answer->task->prompt.count - answer->prefix_count;
    char *text = NULL;
    weft_status status =
        write_text(answer, sequence.ids + first, sequence.count - first, &text, stops);
    free(text);
    return status;
}

/* ---- Streaming ---- */

/* Tells of a token, with as much of the text so far as is certain to come before any stop. */
static weft_status tell(text_answer *answer, int64_t id, const char *added)
{
    text_buffer *streamed = &answer->streamed;
    buffer_add(streamed, string_of(added));
    if (streamed->failed) {
        return out_of_memory();
    }
    const weft_string text = buffer_text(streamed);
    const size_t from = answer->sent > answer->prefix_length ? answer->sent : answer->prefix_length;
    const size_t end =
        (answer->stream_ended ? stops_find : stops_find_possible)(stops_of(answer), text, from);
    if (id < 0 && end == answer->sent) {
        return WEFT_OK;
    }
    text_buffer *piece = &answer->piece;
    buffer_empty(piece);
    buffer_add(piece, string_part(text, answer->sent, end));
    if (piece->failed) {
        return out_of_memory();
    }
    answer->sent = end;
    const weft_token token = {.size = sizeof token, .id = id, .text = buffer_text(piece).bytes};
    if (answer->asked->on_token(answer->asked->token_user, &token) != 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
    }
    return WEFT_OK;
}

static weft_status tell_text(text_answer *answer, int64_t id)
{
    const char *text = NULL;
    TRY(failing_in("the output", text_stream_push(answer->stream, id, &text)));
    return tell(answer, id, text);
}

/* What was held back comes with the end token, or with the id -1 if none was reached. */
static weft_status tell_end(text_answer *answer, int64_t id)
{
    const char *text = NULL;
    answer->stream_ended = true;
    TRY(failing_in("the output", text_stream_finish(answer->stream, NULL, 0, &text)));
    return tell(answer, id, text);
}

static weft_status tell_token(void *user, int64_t id)
{
    text_answer *answer = user;
    while (answer->prefix_told < answer->prefix_count) {
        TRY(tell_text(answer, prefix_of(answer)[answer->prefix_told++]));
    }
    return id_list_has(answer->task->settings->end_id, id) ? tell_end(answer, id)
                                                           : tell_text(answer, id);
}

/* ---- Opening ---- */

static weft_status measure_prefix(text_answer *answer)
{
    char *text = NULL;
    TRY(failing_in("the prefix", tokenizer_decode(answer->tokenizer, prefix_of(answer),
                                                  answer->prefix_count, WITHOUT_SPECIAL, &text)));
    answer->prefix_length = strlen(text);
    free(text);
    return WEFT_OK;
}

weft_status answer_open(text_answer *answer, const text_tokenizer *tokenizer,
                        const weft_request *asked, search_task *task)
{
    answer->tokenizer = tokenizer;
    answer->asked = asked;
    answer->task = task;
    task->user = answer;
    if (stops_of(answer)->length > 0) {
        task->stops = find_stop;
        TRY(measure_prefix(answer));
    }
    if (asked->on_token == NULL) {
        return WEFT_OK;
    }
    task->on_token = tell_token;
    return text_stream_open(tokenizer, WITHOUT_SPECIAL, &answer->stream);
}

void answer_clear(text_answer *answer)
{
    text_stream_free(answer->stream);
    free(answer->streamed.bytes);
    free(answer->piece.bytes);
    *answer = (text_answer){0};
}

/* ---- The result ---- */

/* The prefix goes before the generated tokens, with attention of zero. */
static weft_status add_hypothesis(const text_answer *answer, const search_hypothesis *found,
                                  weft_result *result)
{
    const size_t before = answer->prefix_count;
    const size_t count = before + found->tokens.count;
    const size_t width = found->attention_width;
    int64_t *tokens = calloc(count, sizeof(int64_t) + width * sizeof(float));
    if (tokens == NULL) {
        return out_of_memory();
    }
    float *attention = (float *)(tokens + count);
    memcpy(tokens, prefix_of(answer), before * sizeof *tokens);
    memcpy(tokens + before, found->tokens.ids, found->tokens.count * sizeof *tokens);
    if (width > 0) {
        memcpy(attention + before * width, found->attention,
               found->tokens.count * width * sizeof *attention);
    }
    char *text = NULL;
    bool stopped = false;
    weft_status status = write_text(answer, tokens, count - found->ended, &text, &stopped);
    const weft_hypothesis hypothesis = {
        .text = text,
        .token_count = count,
        .tokens = tokens,
        .score = found->score,
        .attention_width = width,
        .attention = attention,
        .ending = stopped ? WEFT_ENDED_BY_STOP : found->ending,
    };
    status = status == WEFT_OK ? result_add(result, &hypothesis) : status;
    free(text);
    free(tokens);
    return status;
}

weft_status answer_finish(text_answer *answer, const search_outcome *outcome, weft_result **result)
{
    if (answer->stream != NULL && !answer->stream_ended) {
        TRY(tell_end(answer, -1));
    }
    TRY(result_create(outcome->count, NULL, result));
    (*result)->input_token_count = answer->input_count;
    for (size_t i = 0; i < outcome->count; i++) {
        TRY(add_hypothesis(answer, &outcome->hypotheses[i], *result));
    }
    return WEFT_OK;
}
