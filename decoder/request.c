#include "decoder/request.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/result.h"
#include "decoder/status.h"

/* ---- The fields ---- */

/* Copies a request from a program that may have been built against another version's header. */
static weft_status copy_fields(const weft_request *given, weft_request *request)
{
    if (given->size < offsetof(weft_request, beams)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a request's size must be sizeof(weft_request)");
    }
    for (size_t i = sizeof *request; i < given->size; i++) {
        if (((const char *)given)[i] != 0) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED,
                             "the request sets a field that Weft %s does not have", weft_version());
        }
    }
    memcpy(request, given, given->size < sizeof *request ? given->size : sizeof *request);
    return WEFT_OK;
}

static bool is_ambiguous(const char *text, const int64_t *ids, size_t count)
{
    return ids != NULL ? text != NULL : count > 0;
}

static weft_status check_fields(const weft_request *request, bool takes_audio)
{
    if (is_ambiguous(request->text, request->ids, request->id_count)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a request has either text, or ids and id_count");
    }
    if (is_ambiguous(request->prefix, request->prefix_ids, request->prefix_count)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "a request has either prefix, or prefix_ids and prefix_count");
    }
    if (is_ambiguous(NULL, request->shortlist, request->shortlist_count)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the request has a shortlist_count but no shortlist");
    }
    if (!takes_audio &&
        (request->audio_path != NULL || request->samples != NULL || request->features != NULL)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the request has audio, but this decoder takes text");
    }
    return WEFT_OK;
}

/* ---- The input ---- */

/* Fills an empty list from `text` or, if that is NULL, from `ids`. */
static weft_status read_ids(const text_tokenizer *tokenizer, const char *text,
                            special_tokens special, const int64_t *ids, size_t count, id_list *list)
{
    if (text != NULL) {
        return tokenizer_encode(tokenizer, text, special, &list->ids, &list->count);
    }
    for (size_t i = 0; i < count; i++) {
        TRY(tokenizer_check(tokenizer, ids[i]));
    }
    return id_list_append(list, ids, count);
}

/* A blank input gets no tokens, not even those that frame any other. */
static weft_status read_source(const weft_decoder *decoder, const weft_request *asked,
                               id_list *source)
{
    if (asked->text != NULL) {
        const weft_string text = {asked->text, strlen(asked->text)};
        if (unicode_skip_spaces(text, unicode_mark_length(asked->text)) == text.length) {
            return WEFT_OK;
        }
    }
    TRY(read_ids(decoder->source, asked->text, WITH_SPECIAL, asked->ids, asked->id_count, source));
    if (source->count > 0 && decoder->source_end_id >= 0) {
        return id_list_append(source, &decoder->source_end_id, 1);
    }
    return WEFT_OK;
}

/* A token that is forced to come first, as BART's is, comes before a prefix too. */
static weft_status add_prefix(open_request *request, id_list prefix)
{
    id_list *prompt = &request->task.prompt;
    const id_list forced = request->settings.forced_first_id;
    const size_t before = prompt->count;
    if (prefix.count > 0 && before == 1 && forced.count > 0 && prefix.ids[0] != forced.ids[0]) {
        TRY(id_list_append(prompt, forced.ids, 1));
    }
    TRY(id_list_append(prompt, prefix.ids, prefix.count));
    request->prefix_count = prompt->count - before;
    return WEFT_OK;
}

static weft_status read_prompt(open_request *request)
{
    const weft_request *asked = &request->asked;
    const member_facts *first = member_about(request->decoder->members[0]);
    if (first->has_encoder) {
        TRY(id_list_append(&request->task.prompt, &first->start_id, 1));
    } else {
        request->task.prompt = request->input.source;
        request->input.source = (id_list){0};
    }
    id_list prefix = {0};
    weft_status status = read_ids(request->decoder->target, asked->prefix, WITHOUT_SPECIAL,
                                  asked->prefix_ids, asked->prefix_count, &prefix);
    if (status == WEFT_OK) {
        status = add_prefix(request, prefix);
    }
    free(prefix.ids);
    return failing_in("the prefix", status);
}

static int compare_ids(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first;
    const int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* Leaves it ascending, with each id once, and with the end tokens so that a hypothesis can end. */
static weft_status read_shortlist(open_request *request)
{
    const text_tokenizer *target = request->decoder->target;
    const id_list ends = request->settings.end_id;
    id_list *list = &request->settings.shortlist;
    if (request->asked.shortlist_count > 0) {
        list->count = 0;
        TRY(id_list_append(list, request->asked.shortlist, request->asked.shortlist_count));
    }
    if (list->count == 0) {
        return WEFT_OK;
    }
    for (size_t i = 0; i < list->count; i++) {
        TRY(tokenizer_check(target, list->ids[i]));
    }
    for (size_t i = 0; i < ends.count; i++) {
        if (tokenizer_check(target, ends.ids[i]) == WEFT_OK) {
            TRY(id_list_append(list, &ends.ids[i], 1));
        }
    }
    qsort(list->ids, list->count, sizeof *list->ids, compare_ids);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        list->ids[kept] = list->ids[i];
        kept += list->ids[i] != list->ids[kept - 1];
    }
    list->count = kept;
    return WEFT_OK;
}

/* ---- Streaming ---- */

static const int64_t *prefix_of(const open_request *request)
{
    return request->task.prompt.ids + request->task.prompt.count - request->prefix_count;
}

static weft_status tell(const open_request *request, int64_t id, const char *text)
{
    const weft_token token = {.size = sizeof token, .id = id, .text = text};
    if (request->asked.on_token(request->asked.token_user, &token) != 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
    }
    return WEFT_OK;
}

static weft_status tell_text(const open_request *request, int64_t id)
{
    const char *text = NULL;
    TRY(failing_in("the output", text_stream_push(request->stream, id, &text)));
    return tell(request, id, text);
}

/* What was held back comes with the end token, or with the id -1 if none was reached. */
static weft_status tell_end(open_request *request, int64_t id)
{
    const char *text = NULL;
    request->stream_ended = true;
    TRY(failing_in("the output", text_stream_finish(request->stream, NULL, 0, &text)));
    return id >= 0 || *text != '\0' ? tell(request, id, text) : WEFT_OK;
}

static weft_status tell_token(void *user, int64_t id)
{
    open_request *request = user;
    while (request->prefix_told < request->prefix_count) {
        TRY(tell_text(request, prefix_of(request)[request->prefix_told++]));
    }
    return id_list_has(request->settings.end_id, id) ? tell_end(request, id)
                                                     : tell_text(request, id);
}

/* ---- The whole ---- */

static weft_status read_text_request(open_request *request)
{
    TRY(read_source(request->decoder, &request->asked, &request->input.source));
    if (request->input.source.count == 0) {
        return WEFT_OK;
    }
    request->task = (search_task){
        .settings = &request->settings,
        .want_attention = request->asked.want_attention != 0,
        .on_token = request->asked.on_token != NULL ? tell_token : NULL,
        .user = request,
    };
    TRY(read_prompt(request));
    TRY(failing_in("the shortlist", read_shortlist(request)));
    TRY(search_check(request->decoder, &request->input, &request->task, &request->most_steps));
    if (request->task.on_token == NULL) {
        return WEFT_OK;
    }
    return text_stream_open(request->decoder->target, WITHOUT_SPECIAL, &request->stream);
}

weft_status request_read(open_request *request, const weft_decoder *decoder,
                         const weft_request *given)
{
    const bool takes_audio = decoder->speech != NULL;
    *request = (open_request){.decoder = decoder};
    TRY(copy_fields(given, &request->asked));
    TRY(check_fields(&request->asked, takes_audio));
    TRY(settings_copy(&decoder->settings, &request->settings));
    TRY(settings_read_request(&request->settings, &request->asked, decoder->blank,
                              takes_audio ? speech_keys : NULL));
    return takes_audio ? failing_in("the shortlist", read_shortlist(request))
                       : read_text_request(request);
}

void request_clear(open_request *request)
{
    settings_clear(&request->settings);
    free(request->input.source.ids);
    free(request->task.prompt.ids);
    text_stream_free(request->stream);
    *request = (open_request){0};
}

/* The prefix goes before the generated tokens, with attention of zero. */
static weft_status add_hypothesis(const open_request *request, const search_hypothesis *found,
                                  weft_result *result)
{
    const size_t before = request->prefix_count;
    const size_t count = before + found->tokens.count;
    const size_t width = found->attention_width;
    int64_t *tokens = calloc(count, sizeof(int64_t) + width * sizeof(float));
    if (tokens == NULL) {
        return out_of_memory();
    }
    float *attention = (float *)(tokens + count);
    memcpy(tokens, prefix_of(request), before * sizeof *tokens);
    memcpy(tokens + before, found->tokens.ids, found->tokens.count * sizeof *tokens);
    if (width > 0) {
        memcpy(attention + before * width, found->attention,
               found->tokens.count * width * sizeof *attention);
    }
    char *text = NULL;
    weft_status status =
        failing_in("the output", tokenizer_decode(request->decoder->target, tokens,
                                                  count - found->ended, WITHOUT_SPECIAL, &text));
    const weft_hypothesis hypothesis = {
        .text = text,
        .token_count = count,
        .tokens = tokens,
        .score = found->score,
        .attention_width = width,
        .attention = attention,
    };
    status = status == WEFT_OK ? result_add(result, &hypothesis) : status;
    free(text);
    free(tokens);
    return status;
}

weft_status request_answer(open_request *request, const search_outcome *outcome,
                           weft_result **result)
{
    if (request->stream != NULL && !request->stream_ended) {
        TRY(tell_end(request, -1));
    }
    TRY(result_create(outcome->count, NULL, result));
    for (size_t i = 0; i < outcome->count; i++) {
        TRY(add_hypothesis(request, &outcome->hypotheses[i], *result));
    }
    return WEFT_OK;
}
