/* What a preprocessor_config.json says about the audio that a model takes. */
#ifndef DECODER_AUDIO_PREPROCESSOR_H
#define DECODER_AUDIO_PREPROCESSOR_H

#include <jansson.h>
#include <stdbool.h>

#include <weft/weft.h>

typedef enum feature_kind {
    FEATURES_GIVEN, /* there is no preprocessor, so requests must bring features */
    FEATURES_WAVEFORM,
    FEATURES_LOG_MEL
} feature_kind;

typedef struct audio_preprocessor {
    feature_kind kind;
    size_t rate;
    bool normalize; /* a waveform */

    /* Of log-mel features. */
    size_t bins;
    size_t fft_size; /* even, and at most a window's samples */
    size_t hop;
    size_t window_samples;
    size_t window_frames; /* at least 1 */
} audio_preprocessor;

/* Whether the file is about audio at all: image models have one of the same name. */
bool preprocessor_is_for_audio(const json_t *config);

weft_status preprocessor_read(const json_t *config, audio_preprocessor *preprocessor);

/* Gives the samples a mean of 0 and a variance of 1. */
void waveform_normalize(float *samples, size_t count);

#endif
