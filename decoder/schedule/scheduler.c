/*
 * Work goes in rounds. In each, new requests are taken in, every group takes a step or every
 * recording a window, and groups that can go on together become one.
 */
#include "decoder/schedule/scheduler.h"

#include "decoder/decoder.h"
#include "decoder/schedule/group.h"

/*
 * Requests that can share steps only if they begin together are held back while so many groups
 * run, so that they collect, but for no more than so many rounds.
 */
#define ENOUGH_GROUPS 2
#define PATIENCE 16

typedef struct scheduler {
    const weft_decoder *decoder;
    const ticket_source *source;
    size_t count;    /* of all tickets in progress */
    ticket *waiting; /* for a group; recordings stay here */
    request_group *groups;
} scheduler;

/* ---- Coming and going ---- */

static void hand_back(scheduler *work, ticket *finished, weft_status status, weft_result *result)
{
    if (status != WEFT_OK) {
        weft_result_free(result);
        result = NULL;
    }
    beam_clear(&finished->beam);
    speech_close(finished->transcription);
    work->count--;
    work->source->done(work->source->user, finished, status, result);
}

/* For a ticket whose search has ended or failed, or that needs none. */
static void answer(scheduler *work, ticket *finished)
{
    search_outcome outcome = {0};
    weft_result *result = NULL;
    weft_status status = failure_raise(&finished->beam.failure);
    if (status == WEFT_OK && finished->beam.task != NULL) {
        status = beam_outcome(&finished->beam, &outcome);
    }
    if (status == WEFT_OK) {
        status = answer_finish(&finished->request.answer, &outcome, &result);
    }
    search_outcome_clear(&outcome);
    hand_back(work, finished, status, result);
}

static void take_in(scheduler *work, ticket *arrived)
{
    work->count++;
    const search_task *task = &arrived->request.task;
    kept_failure *failure = &arrived->beam.failure;
    if (failure->status == WEFT_OK && task->prompt.count > 0) {
        failure_keep(failure, beam_init(&arrived->beam, work->decoder, task));
    }
    const bool has_work = task->prompt.count > 0 || work->decoder->speech != NULL;
    if (failure->status == WEFT_OK && has_work) {
        tickets_append(&work->waiting, arrived);
    } else {
        answer(work, arrived);
    }
}

/* Even requests that end at once are counted, so that a flood of them does not stop the others. */
static void admit(scheduler *work)
{
    const ticket_source *source = work->source;
    for (size_t taken = 0; work->count < source->room && taken < source->room;) {
        ticket *arrived = source->next(source->user, work->count == 0);
        if (arrived == NULL) {
            return;
        }
        take_in(work, arrived);
        taken += work->count > 0;
    }
}

/* ---- Text ---- */

static bool should_collect(const scheduler *work)
{
    size_t groups = 0;
    for (const request_group *group = work->groups; group != NULL; group = group->next) {
        groups++;
    }
    return groups >= ENOUGH_GROUPS && work->waiting->rounds_waited < PATIENCE &&
           search_batches(work->decoder) && !search_joins_freely(work->decoder);
}

static void start_groups(scheduler *work)
{
    request_group **end = &work->groups;
    while (*end != NULL) {
        end = &(*end)->next;
    }
    while (work->waiting != NULL && !should_collect(work)) {
        const weft_status status = group_form(work->decoder, &work->waiting, end);
        if (status == WEFT_OK) {
            end = &(*end)->next;
        } else {
            hand_back(work, tickets_take(&work->waiting), status, NULL);
        }
    }
    for (ticket **link = &work->waiting; *link != NULL;) {
        if (ticket_has_failed(*link)) {
            answer(work, tickets_take(link));
        } else {
            (*link)->rounds_waited++;
            link = &(*link)->next;
        }
    }
}

static void step_groups(scheduler *work)
{
    for (request_group *group = work->groups; group != NULL; group = group->next) {
        ticket *ended = NULL;
        group_step(group, &ended, &work->waiting);
        while (ended != NULL) {
            answer(work, tickets_take(&ended));
        }
    }
}

/* The older takes in the younger, whose states are mostly the smaller. */
static void join_groups(scheduler *work)
{
    for (request_group **link = &work->groups; *link != NULL;) {
        request_group *group = *link;
        for (request_group *other = group->next; other != NULL; other = other->next) {
            if (group->tickets != NULL && other->tickets != NULL) {
                group_absorb(group, other, &work->waiting);
            }
        }
        if (group->tickets == NULL) {
            *link = group->next;
            group_free(group);
        } else {
            link = &group->next;
        }
    }
}

/* ---- Recordings ---- */

static weft_status transcribe_part(ticket *held, weft_result **result)
{
    const open_request *request = &held->request;
    if (held->transcription == NULL) {
        TRY(speech_start(request->decoder, &request->asked, &request->settings,
                         &held->transcription));
    }
    return speech_advance(held->transcription, result);
}

static void advance_recordings(scheduler *work)
{
    for (ticket **link = &work->waiting; *link != NULL;) {
        weft_result *result = NULL;
        const weft_status status = transcribe_part(*link, &result);
        if (status != WEFT_OK || result != NULL) {
            hand_back(work, tickets_take(link), status, result);
        } else {
            link = &(*link)->next;
        }
    }
}

void scheduler_run(const weft_decoder *decoder, const ticket_source *source)
{
    scheduler work = {.decoder = decoder, .source = source};
    for (admit(&work); work.count > 0; admit(&work)) {
        if (decoder->speech != NULL) {
            advance_recordings(&work);
        } else {
            start_groups(&work);
            step_groups(&work);
            join_groups(&work);
        }
    }
}
