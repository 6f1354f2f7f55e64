/* Requests that are all known beforehand, and that succeed or fail together. */
#include <stdlib.h>

#include "decoder/decoder.h"
#include "decoder/schedule/scheduler.h"

typedef struct listed_ticket {
    ticket held;
    struct request_list *list;
    weft_request callbacks; /* the caller's own */
} listed_ticket;

/* The requests of one call. */
typedef struct request_list {
    size_t count;
    listed_ticket *tickets;
    weft_result **results;

    listed_ticket **order; /* the shortest input first, so that a batch needs little padding */
    size_t given;
    size_t wave_size;
    size_t wave_end;

    const listed_ticket *culprit; /* the first to fail or cancel; the others are then cancelled */
    kept_failure failure;
} request_list;

static weft_status blame(const listed_ticket *listed, weft_status status)
{
    const request_list *list = listed->list;
    if (status == WEFT_OK || list->count == 1) {
        return status;
    }
    return weft_fail(status, "request %zu: %s", (size_t)(listed - list->tickets) + 1,
                     weft_last_error());
}

/* ---- The requests' callbacks, of which none is called after a failure ---- */

static int poll_listed(void *user)
{
    const listed_ticket *listed = user;
    const weft_request *asked = &listed->callbacks;
    if (listed->list->culprit == NULL && asked->poll != NULL &&
        asked->poll(asked->poll_user) != 0) {
        listed->list->culprit = listed;
    }
    return listed->list->culprit != NULL;
}

static int tell_listed(void *user, const weft_token *token)
{
    const listed_ticket *listed = user;
    const weft_request *asked = &listed->callbacks;
    if (listed->list->culprit == NULL && asked->on_token(asked->token_user, token) != 0) {
        listed->list->culprit = listed;
    }
    return listed->list->culprit != NULL;
}

static weft_status read_listed(const weft_decoder *decoder, listed_ticket *listed,
                               const weft_request *given)
{
    if (given == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it is NULL");
    }
    TRY(request_read(&listed->held.request, decoder, given));
    weft_request *asked = &listed->held.request.asked;
    listed->callbacks = *asked;
    asked->poll = poll_listed;
    asked->poll_user = listed;
    asked->on_token = asked->on_token != NULL ? tell_listed : NULL;
    asked->token_user = listed;
    return WEFT_OK;
}

/* ---- Running ---- */

static int compare_requests(const void *first, const void *second)
{
    const open_request *a = &(*(listed_ticket *const *)first)->held.request;
    const open_request *b = &(*(listed_ticket *const *)second)->held.request;
    if (a->answer.prefix_count != b->answer.prefix_count) {
        return a->answer.prefix_count < b->answer.prefix_count ? -1 : 1;
    }
    const size_t a_length = a->input.source.count + a->task.prompt.count;
    const size_t b_length = b->input.source.count + b->task.prompt.count;
    if (a_length != b_length) {
        return a_length < b_length ? -1 : 1;
    }
    return (a > b) - (a < b);
}

/* Nobody waits for one result, so requests go in full waves, which share their first step too. */
static ticket *next_ticket(void *user, bool is_idle)
{
    request_list *list = user;
    if (is_idle) {
        list->wave_end = list->given + list->wave_size;
    }
    if (list->culprit != NULL || list->given == list->count || list->given == list->wave_end) {
        return NULL;
    }
    return &list->order[list->given++]->held;
}

static void end_ticket(void *user, ticket *finished, weft_status status, weft_result *result)
{
    request_list *list = user;
    const listed_ticket *listed = (const listed_ticket *)finished;
    list->results[listed - list->tickets] = result;
    if (status != WEFT_OK && list->culprit == NULL) {
        list->culprit = listed;
    }
    if (listed == list->culprit) {
        /* A cancellation that came too late for its own request has still stopped the others. */
        status = status != WEFT_OK ? status
                                   : weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
        failure_keep(&list->failure, blame(listed, status));
    }
}

static weft_status run_list(const weft_decoder *decoder, request_list *list,
                            const weft_request *const *given)
{
    list->wave_size = 1;
    for (size_t i = 0; i < list->count; i++) {
        listed_ticket *listed = &list->tickets[i];
        listed->list = list;
        TRY(blame(listed, read_listed(decoder, listed, given[i])));
        list->order[i] = listed;
        const size_t batch_size = listed->held.request.settings.batch_size;
        if (search_batches(decoder) && batch_size > list->wave_size) {
            list->wave_size = batch_size;
        }
    }
    qsort(list->order, list->count, sizeof(listed_ticket *), compare_requests);
    scheduler_run(decoder, &(ticket_source){next_ticket, end_ticket, list, list->wave_size});
    return failure_raise(&list->failure);
}

weft_status weft_decoder_run_batch(weft_decoder *decoder, const weft_request *const *requests,
                                   size_t count, weft_result **results)
{
    for (size_t i = 0; results != NULL && i < count; i++) {
        results[i] = NULL;
    }
    if (decoder == NULL || (count > 0 && (requests == NULL || results == NULL))) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_run_batch: an argument is NULL");
    }
    if (count == 0) {
        return WEFT_OK;
    }
    request_list list = {
        .count = count,
        .tickets = calloc(count, sizeof *list.tickets),
        .results = results,
        .order = calloc(count, sizeof(listed_ticket *)),
    };
    const bool has_room = list.tickets != NULL && list.order != NULL;
    weft_status status = has_room ? run_list(decoder, &list, requests) : out_of_memory();
    for (size_t i = 0; has_room && i < count; i++) {
        request_clear(&list.tickets[i].held.request);
        if (status != WEFT_OK) {
            weft_result_free(results[i]);
            results[i] = NULL;
        }
    }
    free(list.tickets);
    free(list.order);
    return status;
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
    return weft_decoder_run_batch(decoder, &request, 1, result);
}
