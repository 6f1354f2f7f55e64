/* What a search holds. search.c runs the steps, and a rule picks hypotheses from their outputs. */
#ifndef DECODER_SEARCH_BATCH_H
#define DECODER_SEARCH_BATCH_H

#include "decoder/search/beam.h"
#include "decoder/search/selector.h"

struct batch_search {
    const weft_decoder *decoder;
    const member_job *job;
    member_run **runs; /* one for each member */
    token_selector selector;
    size_t beam_count;
    input_beam **beams; /* borrowed: those that go on */

    size_t rows; /* that the members have */
    size_t room; /* in each of these arrays */
    size_t *parents;
    size_t *places;
    size_t *placed_parents;
    int64_t *tokens;
    float *scores;
};

/* ---- The rules. Each reads a step's outputs and extends the beams. ---- */

/* Takes the best of the members' mixed log-probabilities, or samples from them. */
weft_status extend_by_logits(batch_search *search);

/* Follows a step model that has made the selection itself. */
weft_status extend_by_selection(batch_search *search);

/* ---- For the rules ---- */

/* Checks the step's attention, if the beam wants it, and notes its width. */
weft_status attention_check(const batch_search *search, input_beam *beam, size_t rows);

/* Gives the beam's newest node the members' mean attention in a row, if it is wanted. */
void attention_record(const batch_search *search, input_beam *beam, size_t row);

#endif
