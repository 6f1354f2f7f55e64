/* The "normalizer" of a tokenizer.json: steps from text to text. */
#ifndef DECODER_TEXT_NORMALIZER_H
#define DECODER_TEXT_NORMALIZER_H

#include "decoder/text/component.h"
#include "decoder/text/pattern.h"
#include "decoder/text/precompiled.h"

typedef struct normalizing_step {
    weft_status (*apply)(const struct normalizing_step *step, weft_string text, text_buffer *made);
    int variant;
    weft_string content;
    text_pattern pattern;
    character_map map;
} normalizing_step;

/* A zeroed one changes nothing. */
typedef struct text_normalizer {
    size_t count;
    normalizing_step steps[MOST_TEXT_STEPS];
} text_normalizer;

/* `component` must outlive the normalizer. Clear it after a failure too. */
weft_status normalizer_read(text_normalizer *normalizer, json_t *component);
void normalizer_clear(text_normalizer *normalizer);

/* Replaces what `normal` holds. */
weft_status normalizer_apply(const text_normalizer *normalizer, weft_string text,
                             text_buffer *normal);

#endif
