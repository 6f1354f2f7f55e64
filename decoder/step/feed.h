/* The inputs that the decoder makes itself, in the type and rank that a model declares. */
#ifndef DECODER_STEP_FEED_H
#define DECODER_STEP_FEED_H

#include "decoder/step/front.h"

/* A value that is filled again at each step. Its owner releases `value`. */
typedef struct fed_value {
    weft_value *value;
    size_t capacity;
} fed_value;

/*
 * Fills the value for an input of integers, flags or scores. `takes_prompts` says whether tokens
 * and their positions have an axis of columns.
 */
weft_status feed_fill(const binding *input, const step_front *front, bool takes_prompts,
                      fed_value *fed);

#endif
