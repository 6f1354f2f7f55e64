#include "decoder/schedule/group.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/decoder.h"

/*
 * Padding is computed like any other token. These are the most positions of it that a request may
 * bring to a first step, on average: few if the requests could as well join after that step.
 */
#define FIRST_PADDING_IF_JOINING 32
#define FIRST_PADDING 128

/* The same for all rows of a later step: to read so many is about to read the weights again. */
#define LATER_PADDING 4096

/* ---- Who shares ---- */

/* What a set of requests comes to. */
typedef struct company {
    const ticket *first;
    size_t count;
    size_t most_count; /* by their batch_size */
    size_t most_steps;
    bool is_compatible;
    bool wants_attention; /* which would show the padding */

    size_t rows;
    size_t longest;
    size_t positions; /* of all rows, without padding */
} company;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static bool same_ids(id_list a, id_list b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.ids, b.ids, a.count * sizeof *a.ids) == 0);
}

static void company_add(company *all, const ticket *added)
{
    const open_request *request = &added->request;
    const input_beam *beam = &added->beam;
    if (all->count++ == 0) {
        *all = (company){added, .count = 1, .most_count = SIZE_MAX, .is_compatible = true};
    }
    if (request->settings.batch_size < all->most_count) {
        all->most_count = request->settings.batch_size;
    }
    all->most_steps = larger(all->most_steps, beam->limits.most_steps);
    all->is_compatible &=
        beam->step >= added->lone_steps &&
        same_ids(all->first->request.settings.shortlist, request->settings.shortlist);
    all->wants_attention |= request->task.want_attention;

    const size_t rows = beam->step > 0 ? beam->count : 1;
    const size_t length = request->input.source.count + request->task.prompt.count + beam->step;
    all->rows += rows;
    all->longest = larger(all->longest, length);
    all->positions += rows * length;
}

static bool may_share(const company *all, size_t most_padding)
{
    const size_t padding = all->rows * all->longest - all->positions;
    return all->is_compatible && all->count <= all->most_count &&
           padding <= (all->wants_attention ? 0 : most_padding);
}

/* ---- Forming ---- */

/* The group's arrays have the inputs of `all`. */
static bool may_begin(const request_group *group, const company *all)
{
    const weft_decoder *decoder = group->decoder;
    const size_t each = search_joins_freely(decoder) ? FIRST_PADDING_IF_JOINING : FIRST_PADDING;
    bool may = may_share(all, each * (all->count - 1));
    for (size_t i = 0; may && i < decoder->member_count; i++) {
        may = member_can_share(decoder->members[i], all->count, group->inputs, group->prompts,
                               all->most_steps - 1);
    }
    return may;
}

/* A model is stopped only once nobody is left to want its result. */
static int poll_group(void *user)
{
    const request_group *group = user;
    bool all_failed = true;
    for (ticket *held = group->tickets; held != NULL; held = held->next) {
        all_failed &= ticket_has_failed(held);
    }
    return all_failed;
}

static void choose_tickets(request_group *group, ticket **waiting)
{
    company chosen = {0};
    for (ticket **link = waiting; *link != NULL;) {
        ticket *candidate = *link;
        group->inputs[chosen.count] = candidate->request.input;
        group->prompts[chosen.count] = candidate->request.task.prompt;
        group->beams[chosen.count] = &candidate->beam;
        company widened = chosen;
        company_add(&widened, candidate);
        if (chosen.count == 0 || may_begin(group, &widened)) {
            chosen = widened;
            tickets_append(&group->tickets, tickets_take(link));
        } else {
            link = &candidate->next;
        }
    }
    group->was_shared = chosen.count > 1;
    group->job.input_count = chosen.count;
}

weft_status group_form(const weft_decoder *decoder, ticket **waiting, request_group **formed)
{
    size_t most = 1;
    for (const ticket *held = (*waiting)->next; held != NULL; held = held->next) {
        most++;
    }
    request_group *group = calloc(
        1, sizeof *group + most * (sizeof(member_input) + sizeof(id_list) + sizeof(input_beam *)));
    *formed = group;
    if (group == NULL) {
        return out_of_memory();
    }
    group->decoder = decoder;
    group->inputs = (member_input *)(group + 1);
    group->prompts = (id_list *)(group->inputs + most);
    group->beams = (input_beam **)(group->prompts + most);
    group->job = (member_job){
        .inputs = group->inputs,
        .shortlist = (*waiting)->request.settings.shortlist,
        .poll = {poll_group, group},
    };
    choose_tickets(group, waiting);
    return WEFT_OK;
}

void group_free(request_group *group)
{
    search_free(group->search);
    free(group);
}

/* ---- Steps ---- */

/*
 * Whoever caused the failure will meet it again alone. The others may share their steps once they
 * are past that point, but not if it has happened to them before.
 */
static void send_back(ticket *held, ticket **waiting)
{
    held->lone_steps = held->lone_steps == 0 ? held->beam.step + 1 : SIZE_MAX;
    beam_restart(&held->beam);
    tickets_append(waiting, held);
}

static weft_status take_step(request_group *group)
{
    if (group->search != NULL) {
        return search_step(group->search);
    }
    TRY(search_open(group->decoder, &group->job, &group->search));
    return search_begin(group->search, group->beams);
}

void group_step(request_group *group, ticket **ended, ticket **waiting)
{
    const weft_status status = take_step(group);
    if (status != WEFT_OK && !group->was_shared) {
        failure_keep(&group->tickets->beam.failure, status);
    }
    for (ticket **link = &group->tickets; *link != NULL;) {
        const input_beam *beam = &(*link)->beam;
        if (beam->failure.status != WEFT_OK || beam->count == 0) {
            tickets_append(ended, tickets_take(link));
        } else if (status != WEFT_OK) {
            send_back(tickets_take(link), waiting);
        } else {
            link = &(*link)->next;
        }
    }
}

void group_absorb(request_group *group, request_group *other, ticket **waiting)
{
    if (!search_can_join(group->search, other->search)) {
        return;
    }
    company all = {0};
    const ticket *const lists[] = {group->tickets, other->tickets};
    for (size_t i = 0; i < 2; i++) {
        for (const ticket *held = lists[i]; held != NULL; held = held->next) {
            company_add(&all, held);
        }
    }
    if (!may_share(&all, LATER_PADDING)) {
        return;
    }
    tickets_append(&group->tickets, other->tickets);
    other->tickets = NULL;
    group->was_shared = true;
    if (search_join(group->search, other->search) != WEFT_OK) {
        while (group->tickets != NULL) {
            send_back(tickets_take(&group->tickets), waiting);
        }
    }
}
