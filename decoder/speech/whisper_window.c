#include "decoder/speech/whisper_window.h"

#include <stdlib.h>

#include "decoder/speech/timestamps.h"
#include "decoder/status.h"

static int64_t start_id(const whisper_window *window)
{
    return member_about(window->job->decoder->members[0])->start_id;
}

static weft_status detect_language(whisper_window *window, batch_search *search)
{
    const spoken_language *languages = window->tokens->languages;
    const size_t count = window->tokens->language_count;
    id_range span = {languages[0].id, languages[0].id + 1};
    for (size_t i = 1; i < count; i++) {
        span.first = languages[i].id < span.first ? languages[i].id : span.first;
        span.end = languages[i].id < span.end ? span.end : languages[i].id + 1;
    }
    float *scores = calloc((size_t)(span.end - span.first), sizeof *scores);
    if (scores == NULL) {
        return out_of_memory();
    }
    int64_t start = start_id(window);
    weft_status status = search_peek(search, (id_list){1, &start}, span, scores);
    int64_t best = languages[0].id;
    for (size_t i = 1; i < count; i++) {
        if (scores[languages[i].id - span.first] > scores[best - span.first]) {
            best = languages[i].id;
        }
    }
    free(scores);
    window->prompt.ids[0] = best;
    window->prompt.detects = false;
    return failing_in("detecting the language", status);
}

static weft_status write_prompt(const whisper_window *window, id_list *prompt)
{
    TRY(id_list_append(prompt, &(int64_t){start_id(window)}, 1));
    TRY(id_list_append(prompt, window->prompt.ids, window->prompt.count));
    return id_list_append(prompt, window->prefix.ids, window->prefix.count);
}

/* Encodes the window, detects the language if that is open, and searches unless `outcome` is NULL.
 */
static weft_status encode_and_search(whisper_window *window, id_list shortlist,
                                     search_outcome *outcome)
{
    const weft_request *request = window->job->request;
    const member_input input = {.features = window->features};
    const member_job job = {
        .input_count = 1,
        .inputs = &input,
        .shortlist = shortlist,
        .poll = {request->poll, request->poll_user},
    };
    search_task task = window->task;
    batch_search *search = NULL;
    weft_status status = search_open(window->job->decoder, &job, &search);
    if (status == WEFT_OK && window->prompt.detects) {
        status = detect_language(window, search);
    }
    if (status == WEFT_OK) {
        status = write_prompt(window, &task.prompt);
    }
    if (status == WEFT_OK && outcome != NULL) {
        status = search_run(search, &task, outcome);
    }
    search_free(search);
    free(task.prompt.ids);
    return status;
}

/* The request's, with all timestamps if the model writes them. They are the highest ids. */
static weft_status write_shortlist(const whisper_window *window, id_list *shortlist)
{
    const id_list asked = window->job->settings->shortlist;
    TRY(id_list_append(shortlist, asked.ids, asked.count));
    if (asked.count == 0 || window->task.mask == NULL) {
        return WEFT_OK;
    }
    const int64_t first = window->tokens->no_timestamps + 1;
    while (shortlist->count > 0 && shortlist->ids[shortlist->count - 1] >= first) {
        shortlist->count--;
    }
    const int64_t ticks = (int64_t)window->job->preprocessor->window_frames / FRAMES_PER_TICK;
    for (int64_t id = first; id <= first + ticks; id++) {
        TRY(id_list_append(shortlist, &id, 1));
    }
    return WEFT_OK;
}

weft_status whisper_search(whisper_window *window, search_outcome *outcome)
{
    /* Under a shortlist the languages have no logits. */
    if (window->prompt.detects && window->job->settings->shortlist.count > 0) {
        TRY(encode_and_search(window, (id_list){0}, NULL));
    }
    id_list shortlist = {0};
    weft_status status = write_shortlist(window, &shortlist);
    if (status == WEFT_OK) {
        status = encode_and_search(window, shortlist, outcome);
    }
    free(shortlist.ids);
    if (status == WEFT_OK && outcome->count == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the search's settings leave no token to write");
    }
    return status;
}
