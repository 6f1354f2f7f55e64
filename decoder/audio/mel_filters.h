/* Triangles of equal area, spaced evenly up to 8 kHz on Slaney's mel scale. */
#ifndef DECODER_AUDIO_MEL_FILTERS_H
#define DECODER_AUDIO_MEL_FILTERS_H

#include "decoder/audio/preprocessor.h"

/* The weights of the frequencies that lie under one triangle. */
typedef struct mel_filter {
    size_t first;
    size_t count;
    const float *weights;
} mel_filter;

/* One for each of the preprocessor's bins, which the caller frees as one; NULL without memory. */
mel_filter *mel_filters_create(const audio_preprocessor *preprocessor);

#endif
