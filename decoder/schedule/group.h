/* Requests of text that share the steps of one search. */
#ifndef DECODER_SCHEDULE_GROUP_H
#define DECODER_SCHEDULE_GROUP_H

#include "decoder/schedule/ticket.h"

typedef struct request_group {
    struct request_group *next;
    const weft_decoder *decoder;
    ticket *tickets; /* NULL once all have left; then only group_free() may follow */
    bool was_shared;

    /* The requests with which it began. */
    member_job job;
    member_input *inputs;
    id_list *prompts;
    input_beam **beams;
    batch_search *search; /* NULL until the first step */
} request_group;

/*
 * Takes the first of the waiting tickets, and those that can begin with it. After a failure all
 * still wait.
 */
weft_status group_form(const weft_decoder *decoder, ticket **waiting, request_group **formed);
void group_free(request_group *group);

/*
 * Takes a step. The tickets that have an outcome or a failure go to `ended`. A failure that may be
 * any one's sends all to `waiting`, to begin again apart.
 */
void group_step(request_group *group, ticket **ended, ticket **waiting);

/* Takes in all tickets of `other`, if the two can share their next step and gain by it. */
void group_absorb(request_group *group, request_group *other, ticket **waiting);

#endif
