/* The inputs that the search makes itself, in the type and rank that a model declares. */
#ifndef DECODER_SEARCH_FEED_H
#define DECODER_SEARCH_FEED_H

#include "decoder/contract/contract.h"

/* Where a search stands before a step. */
typedef struct beam_front {
    const int64_t *source;
    size_t source_length;
    size_t timestep;
    size_t rows;
    int64_t *tokens; /* these have an item for each row */
    double *scores;
    size_t *parents; /* its row at the step before */
} beam_front;

/* The value for an input whose role is neither carried nor unused. The caller releases it. */
weft_status feed_create(const binding *input, const beam_front *front, weft_value **value);

#endif
