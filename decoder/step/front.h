/* The rows of a step: whose they are, and which tokens they bring. */
#ifndef DECODER_STEP_FRONT_H
#define DECODER_STEP_FRONT_H

#include "decoder/step/member.h"

/* Grows by doubling, so that a steady step allocates nothing. */
typedef struct scratch {
    void *items;
    size_t bytes;
} scratch;

/*
 * Sources are padded at the end and prompts at the start, so that all rows go on in one column. A
 * zeroed front can be cleared.
 */
typedef struct step_front {
    const member_job *job;
    size_t source_width;
    bool keeps_history; /* the model is given all columns at each step */

    size_t rows;
    const size_t *owners; /* each row's input */
    bool owners_changed;  /* since the step before */
    size_t *padding;      /* the columns before each row's prompt */
    size_t timestep;
    size_t seen;           /* the columns before those that this step is given */
    size_t width;          /* the columns that it is given */
    const int64_t *tokens; /* of those */
    size_t stride;         /* between their rows */
    const float *scores;   /* NULL for zeros */

    scratch owner_room[2]; /* of each pair, the second is a spare */
    scratch token_room[2];
    scratch padding_room[2];
} step_front;

/* Makes a row for each input. */
weft_status front_open(step_front *front, const member_job *job, bool keeps_history);
void front_clear(step_front *front);

/* Starts again from a row for each input, with all columns of the prompts. */
weft_status front_begin(step_front *front, const id_list *prompts);

/* New row i goes on from row `parents[i]`, and lies at `places[i]`, or at i if that is NULL. */
weft_status front_reorder(step_front *front, const size_t *parents, size_t count,
                          const size_t *places);

/* The columns so far, with those of the last step. */
static inline size_t front_length(const step_front *front)
{
    return front->seen + front->width;
}

/* These two are for fronts with no history and no sources, between steps. */

/* Puts the rows of `other` after its own, and pads the shorter ones. */
weft_status front_join(step_front *front, const step_front *other);

/* Drops the columns that are padding in every row, and returns their number. */
size_t front_trim(step_front *front);

/* Moves on to the next column. If the number of rows has changed, all belong to the first input. */
weft_status front_advance(step_front *front, const member_rows *rows);

#endif
