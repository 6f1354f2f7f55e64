#include "decoder/request.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/search/beam.h"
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
    if (!takes_audio && (request->audio_path != NULL || request->audio != NULL ||
                         request->samples != NULL || request->features != NULL)) {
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
    request->answer.prefix_count = prompt->count - before;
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

/* ---- The whole ---- */

static weft_status read_text_request(open_request *request)
{
    TRY(read_source(request->decoder, &request->asked, &request->input.source));
    if (request->input.source.count == 0) {
        return WEFT_OK;
    }
    request->answer.input_count = request->input.source.count;
    request->task = (search_task){
        .settings = &request->settings,
        .want_attention = request->asked.want_attention != 0,
    };
    TRY(read_prompt(request));
    request->task.source = request->input.source;
    TRY(failing_in("the shortlist", read_shortlist(request)));
    TRY(search_check(request->decoder, &request->input, &request->task));
    return answer_open(&request->answer, request->decoder->target, &request->asked, &request->task);
}

static weft_status read_settings(open_request *request, const weft_decoder *decoder,
                                 const weft_request *given)
{
    const bool takes_audio = decoder->speech != NULL;
    *request = (open_request){.decoder = decoder};
    TRY(copy_fields(given, &request->asked));
    TRY(check_fields(&request->asked, takes_audio));
    TRY(settings_copy(&decoder->settings, &request->settings));
    return settings_read_request(&request->settings, &request->asked, decoder->blank,
                                 takes_audio ? speech_keys : NULL);
}

weft_status request_read(open_request *request, const weft_decoder *decoder,
                         const weft_request *given)
{
    TRY(read_settings(request, decoder, given));
    return decoder->speech != NULL ? failing_in("the shortlist", read_shortlist(request))
                                   : read_text_request(request);
}

void request_clear(open_request *request)
{
    settings_clear(&request->settings);
    free(request->input.source.ids);
    free(request->task.prompt.ids);
    answer_clear(&request->answer);
    *request = (open_request){0};
}

weft_status weft_decoder_extent(const weft_decoder *decoder, const weft_request *request,
                                size_t *beams, size_t *n_best, size_t *max_new_tokens)
{
    if (decoder == NULL || request == NULL || beams == NULL || n_best == NULL ||
        max_new_tokens == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_extent: an argument is NULL");
    }
    open_request read;
    const weft_status status = read_settings(&read, decoder, request);
    if (status == WEFT_OK) {
        const search_settings *settings = &read.settings;
        /* CTC, and a model that selects, have no default beam. */
        const bool has_default = decoder->selector != NULL;
        *beams = settings->beams > 0 || has_default ? beams_in_force(settings) : settings->n_best;
        *n_best = settings->n_best;
        /* A max_length counts the prompt, which has a token at least. */
        *max_new_tokens =
            settings->max_length > 0 ? settings->max_length - 1 : settings->max_new_tokens;
    }
    request_clear(&read);
    return status;
}
