/* Which requests begin, and when, and whose turn it is. Every request is run through this. */
#ifndef DECODER_SCHEDULE_SCHEDULER_H
#define DECODER_SCHEDULE_SCHEDULER_H

#include "decoder/schedule/ticket.h"

/* As the callbacks of weft_decoder_serve(), but for requests that have been read. */
typedef struct ticket_source {
    ticket *(*next)(void *user, bool is_idle);
    void (*done)(void *user, ticket *finished, weft_status status, weft_result *result);
    void *user;
    size_t room; /* the most tickets that are in progress */
} ticket_source;

/* Returns once it is idle and the source has no more. */
void scheduler_run(const weft_decoder *decoder, const ticket_source *source);

#endif
