/* From requests to their results: which of them share a search, and in what order. */
#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"
#include "decoder/request.h"
#include "decoder/speech/speech.h"
#include "decoder/status.h"

/* The requests of one call. */
typedef struct request_queue {
    const weft_decoder *decoder;
    size_t count;
    open_request *requests;
    weft_result **results;
    open_request **order; /* the shortest input first, so that a batch needs little padding */

    /* The batch at hand: `size` requests of the order, from `first` on. */
    size_t first;
    size_t size;
    size_t most_steps;
    member_input *inputs;
    id_list *prompts;
    search_task *tasks;
    search_outcome *outcomes;
} request_queue;

static weft_status blame(const request_queue *queue, const open_request *request, size_t mates,
                         weft_status status)
{
    if (status == WEFT_OK || queue->count == 1) {
        return status;
    }
    return weft_fail(status, "request %zu%s: %s", (size_t)(request - queue->requests) + 1,
                     mates > 0 ? ", or one that shares its steps" : "", weft_last_error());
}

static weft_result **result_of(const request_queue *queue, const open_request *request)
{
    return &queue->results[request - queue->requests];
}

/* ---- Forming batches ---- */

static int compare_requests(const void *first, const void *second)
{
    const open_request *a = *(open_request *const *)first;
    const open_request *b = *(open_request *const *)second;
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

static bool same_ids(id_list a, id_list b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.ids, b.ids, a.count * sizeof *a.ids) == 0);
}

/* Whether the request that has been put after the batch can join it. */
static bool fits(const request_queue *queue, const open_request *request, size_t most_steps)
{
    const search_settings *leading = &queue->order[queue->first]->settings;
    if (queue->size >= leading->batch_size || queue->size >= request->settings.batch_size ||
        !same_ids(leading->shortlist, request->settings.shortlist)) {
        return false;
    }
    for (size_t i = 0; i < queue->decoder->member_count; i++) {
        const step_member *member = queue->decoder->members[i];
        if (!member_about(member)->batches ||
            !member_can_share(member, queue->size + 1, queue->inputs, queue->prompts,
                              most_steps - 1)) {
            return false;
        }
    }
    return true;
}

static void form_batch(request_queue *queue)
{
    queue->most_steps = 0;
    for (queue->size = 0; queue->first + queue->size < queue->count; queue->size++) {
        const open_request *request = queue->order[queue->first + queue->size];
        const size_t most_steps =
            request->most_steps > queue->most_steps ? request->most_steps : queue->most_steps;
        queue->inputs[queue->size] = request->input;
        queue->prompts[queue->size] = request->task.prompt;
        queue->tasks[queue->size] = request->task;
        if (queue->size > 0 && !fits(queue, request, most_steps)) {
            return;
        }
        queue->most_steps = most_steps;
    }
}

/* ---- Running ---- */

static int poll_batch(void *user)
{
    const request_queue *queue = user;
    for (size_t i = 0; i < queue->size; i++) {
        const weft_request *asked = &queue->order[queue->first + i]->asked;
        if (asked->poll != NULL && asked->poll(asked->poll_user) != 0) {
            return 1;
        }
    }
    return 0;
}

static weft_status run_batch(request_queue *queue)
{
    open_request *const *batch = queue->order + queue->first;
    const member_job job = {
        .input_count = queue->size,
        .inputs = queue->inputs,
        .shortlist = batch[0]->settings.shortlist,
        .poll = {poll_batch, queue},
    };
    batch_search *search = NULL;
    weft_status status = search_open(queue->decoder, &job, &search);
    if (status == WEFT_OK) {
        status = search_run(search, queue->tasks, queue->outcomes);
    }
    search_free(search);
    status = blame(queue, batch[0], queue->size - 1, status);
    for (size_t i = 0; i < queue->size; i++) {
        if (status == WEFT_OK) {
            status =
                answer_finish(&batch[i]->answer, &queue->outcomes[i], result_of(queue, batch[i]));
            status = blame(queue, batch[i], 0, status);
        }
        search_outcome_clear(&queue->outcomes[i]);
    }
    return status;
}

/* Answers a recording, or a blank input. */
static weft_status run_alone(const request_queue *queue, open_request *request)
{
    weft_result **result = result_of(queue, request);
    if (queue->decoder->speech != NULL) {
        return speech_run(queue->decoder, &request->asked, &request->settings, result);
    }
    return answer_finish(&request->answer, &(search_outcome){0}, result);
}

static weft_status run_queue(request_queue *queue, const weft_request *const *given)
{
    for (size_t i = 0; i < queue->count; i++) {
        open_request *request = &queue->requests[i];
        weft_status status = given[i] != NULL ? request_read(request, queue->decoder, given[i])
                                              : weft_fail(WEFT_ERROR_ARGUMENT, "it is NULL");
        TRY(blame(queue, request, 0, status));
        queue->order[i] = request;
    }
    qsort(queue->order, queue->count, sizeof(open_request *), compare_requests);
    for (; queue->first < queue->count; queue->first += queue->size) {
        open_request *request = queue->order[queue->first];
        if (request->task.prompt.count == 0) {
            queue->size = 1;
            TRY(blame(queue, request, 0, run_alone(queue, request)));
        } else {
            form_batch(queue);
            TRY(run_batch(queue));
        }
    }
    return WEFT_OK;
}

static void clear_queue(request_queue *queue)
{
    for (size_t i = 0; queue->requests != NULL && i < queue->count; i++) {
        request_clear(&queue->requests[i]);
    }
    free(queue->requests);
    free(queue->order);
    free(queue->inputs);
    free(queue->prompts);
    free(queue->tasks);
    free(queue->outcomes);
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
    request_queue queue = {
        .decoder = decoder,
        .count = count,
        .requests = calloc(count, sizeof *queue.requests),
        .results = results,
        .order = calloc(count, sizeof(open_request *)),
        .inputs = calloc(count, sizeof *queue.inputs),
        .prompts = calloc(count, sizeof *queue.prompts),
        .tasks = calloc(count, sizeof *queue.tasks),
        .outcomes = calloc(count, sizeof *queue.outcomes),
    };
    const bool has_room = queue.requests != NULL && queue.order != NULL && queue.inputs != NULL &&
                          queue.prompts != NULL && queue.tasks != NULL && queue.outcomes != NULL;
    weft_status status = has_room ? run_queue(&queue, requests) : out_of_memory();
    for (size_t i = 0; status != WEFT_OK && i < count; i++) {
        weft_result_free(results[i]);
        results[i] = NULL;
    }
    clear_queue(&queue);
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
