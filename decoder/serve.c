/* Requests that arrive over time. */
#include <stdlib.h>

#include "decoder/decoder.h"
#include "decoder/schedule/scheduler.h"

typedef struct service {
    const weft_decoder *decoder;
    weft_request_fn *next;
    weft_done_fn *done;
    void *user;
} service;

typedef struct served_ticket {
    ticket held;
    const weft_request *given;
} served_ticket;

/* A request that cannot be read goes on with its failure, and so counts as one that has come. */
static ticket *next_ticket(void *user, bool is_idle)
{
    const service *caller = user;
    const weft_request *given = NULL;
    while ((given = caller->next(caller->user, is_idle)) != NULL) {
        served_ticket *served = calloc(1, sizeof *served);
        if (served != NULL) {
            served->given = given;
            failure_keep(&served->held.beam.failure,
                         request_read(&served->held.request, caller->decoder, given));
            return &served->held;
        }
        caller->done(caller->user, given, out_of_memory(), NULL);
    }
    return NULL;
}

static void end_ticket(void *user, ticket *finished, weft_status status, weft_result *result)
{
    const service *caller = user;
    const weft_request *given = ((served_ticket *)finished)->given;
    request_clear(&finished->request);
    free(finished);
    caller->done(caller->user, given, status, result);
}

weft_status weft_decoder_serve(weft_decoder *decoder, weft_request_fn *next, weft_done_fn *done,
                               void *user)
{
    if (decoder == NULL || next == NULL || done == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "weft_decoder_serve: an argument is NULL");
    }
    service caller = {decoder, next, done, user};
    scheduler_run(decoder,
                  &(ticket_source){next_ticket, end_ticket, &caller, decoder->settings.batch_size});
    return WEFT_OK;
}
