/* From a request to its result. */
#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/status.h"

/* Copies a request from a program that may have been built against another version's header. */
static weft_status read_request(const weft_request *given, weft_request *request)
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
    if ((request->text != NULL && request->ids != NULL) ||
        (request->ids == NULL && request->id_count > 0)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a request has either text, or ids and id_count");
    }
    if (request->beams > MOST_BEAMS || request->n_best > MOST_BEAMS) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "beams and n_best can be at most %d", MOST_BEAMS);
    }
    return WEFT_OK;
}

static search_settings settings_for(const weft_decoder *decoder, const weft_request *request)
{
    search_settings settings = decoder->settings;
    if (request->beams > 0) {
        settings.beams = request->beams;
    }
    if (request->n_best > 0) {
        settings.n_best = request->n_best;
    }
    if (request->max_new_tokens > 0) {
        settings.max_new_tokens = request->max_new_tokens;
    }
    settings.want_attention = request->want_attention != 0;
    settings.poll = (search_poll){request->poll, request->poll_user};
    return settings;
}

/* The caller frees `*ids`, also after a failure. An empty input gets no end token. */
static weft_status read_source(const weft_decoder *decoder, const weft_request *request,
                               int64_t **ids, size_t *count)
{
    if (request->text != NULL) {
        TRY(tokenizer_encode(decoder->source, request->text, WITH_SPECIAL, ids, count));
    } else if (request->id_count < SIZE_MAX) {
        *ids = calloc(request->id_count + 1, sizeof **ids);
    }
    if (*ids == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < request->id_count; i++) {
        TRY(tokenizer_check(decoder->source, request->ids[i]));
        (*ids)[(*count)++] = request->ids[i];
    }
    if (*count > 0 && decoder->source_end_id >= 0) {
        (*ids)[(*count)++] = decoder->source_end_id;
    }
    return WEFT_OK;
}

/* One allocation holds a hypothesis, its tokens and its attention. */
static weft_status add_hypothesis(const weft_decoder *decoder, const beam_search *search,
                                  ranked finished, const weft_hypothesis **slot)
{
    size_t length = search->history.nodes[finished.index].length;
    size_t width = search->history.attention_width;
    weft_hypothesis *hypothesis =
        malloc(sizeof *hypothesis + length * (sizeof(int64_t) + width * sizeof(float)));
    if (hypothesis == NULL) {
        return out_of_memory();
    }
    int64_t *tokens = (int64_t *)(hypothesis + 1);
    float *attention = width > 0 ? (float *)(tokens + length) : NULL;
    history_trace(&search->history, finished.index, tokens, attention);

    char *text = NULL;
    size_t shown = length - (tokens[length - 1] == search->settings.end_id);
    weft_status status = tokenizer_decode(decoder->target, tokens, shown, WITHOUT_SPECIAL, &text);
    *hypothesis = (weft_hypothesis){
        .size = sizeof *hypothesis,
        .text = text,
        .token_count = length,
        .tokens = tokens,
        .score = finished.score,
        .attention_width = width,
        .attention = attention,
    };
    *slot = hypothesis;
    return failing_in("the output", status);
}

/* The caller frees `*result`, also after a failure. */
static weft_status build_result(const weft_decoder *decoder, const beam_search *search,
                                weft_result **result)
{
    size_t found = search->finished.count;
    size_t count = found < search->settings.n_best ? found : search->settings.n_best;
    *result = calloc(1, sizeof **result + count * sizeof(weft_hypothesis *));
    if (*result == NULL) {
        return out_of_memory();
    }
    const weft_hypothesis **hypotheses = (const weft_hypothesis **)(*result + 1);
    **result = (weft_result){sizeof **result, count, hypotheses, NULL};
    for (size_t i = 0; i < count; i++) {
        TRY(add_hypothesis(decoder, search, search->finished.items[i], &hypotheses[i]));
    }
    return WEFT_OK;
}

weft_status weft_decoder_run(weft_decoder *decoder, const weft_request *request,
                             weft_result **result)
{
    if (result != NULL) {
        *result = NULL;
    }
    if (decoder == NULL || request == NULL || result == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_run: an argument is NULL");
    }
    weft_request asked = {0};
    TRY(read_request(request, &asked));

    int64_t *source = NULL;
    size_t length = 0;
    beam_search search = {0};
    weft_status status = read_source(decoder, &asked, &source, &length);
    if (status == WEFT_OK && length > 0) {
        search_settings settings = settings_for(decoder, &asked);
        status =
            beam_run(&search, decoder->members, decoder->member_count, &settings, source, length);
    }
    if (status == WEFT_OK) {
        status = build_result(decoder, &search, result);
    }
    if (status != WEFT_OK) {
        weft_result_free(*result);
        *result = NULL;
    }
    beam_clear(&search);
    free(source);
    return status;
}

void weft_result_free(weft_result *result)
{
    for (size_t i = 0; result != NULL && i < result->hypothesis_count; i++) {
        const weft_hypothesis *hypothesis = result->hypotheses[i];
        if (hypothesis != NULL) {
            free((void *)hypothesis->text);
            free((void *)hypothesis);
        }
    }
    free(result);
}
