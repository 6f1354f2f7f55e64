/* A request while the scheduler has it. */
#ifndef DECODER_SCHEDULE_TICKET_H
#define DECODER_SCHEDULE_TICKET_H

#include "decoder/request.h"
#include "decoder/search/beam.h"
#include "decoder/speech/speech.h"

/* Its owner zeroes it and reads `request`. The rest is the scheduler's. */
typedef struct ticket {
    open_request request;
    struct ticket *next; /* in the one list that it is on */

    input_beam beam;
    size_t rounds_waited;
    size_t lone_steps; /* it shares none of its first so many steps */

    speech_run *transcription; /* in place of those, for a recording */
} ticket;

/* Puts a list, or one ticket whose `next` is NULL, at the end of another. */
static inline void tickets_append(ticket **list, ticket *added)
{
    while (*list != NULL) {
        list = &(*list)->next;
    }
    *list = added;
}

/* Takes the ticket at this link out of its list. */
static inline ticket *tickets_take(ticket **link)
{
    ticket *taken = *link;
    *link = taken->next;
    taken->next = NULL;
    return taken;
}

/* Asks the request's poll, unless it has failed already, and says whether it has failed now. */
static inline bool ticket_has_failed(ticket *held)
{
    const weft_request *asked = &held->request.asked;
    kept_failure *failure = &held->beam.failure;
    if (failure->status == WEFT_OK && asked->poll != NULL && asked->poll(asked->poll_user) != 0) {
        failure_keep(failure, weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled"));
    }
    return failure->status != WEFT_OK;
}

#endif
