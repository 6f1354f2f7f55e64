/*
 * A model that gives a row of logits for each frame. What its ports mean follows from their types:
 * one float input, and any lengths and masks of integers.
 */
#ifndef DECODER_SPEECH_CTC_ENCODER_H
#define DECODER_SPEECH_CTC_ENCODER_H

#include "decoder/step/runner.h"

typedef struct ctc_encoder {
    char *path;
    model_runner runner;
    const weft_port *data; /* the input that takes samples or features */
    size_t logits;         /* the output's position */
    size_t blank;
    size_t chunk_seconds; /* 0 for a whole recording at once */
} ctc_encoder;

/* Takes a zeroed encoder. Call ctc_encoder_clear() whether or not this succeeds. */
weft_status ctc_encoder_open(ctc_encoder *encoder, const weft_options *options);
void ctc_encoder_clear(ctc_encoder *encoder);

/*
 * `features` has passed features_check(); a waveform is [1, samples]. The classes are the last axis
 * of `*logits`, which the caller releases.
 */
weft_status ctc_encode(ctc_encoder *encoder, const weft_value *features, bool is_waveform,
                       search_poll poll, weft_value **logits);

#endif
