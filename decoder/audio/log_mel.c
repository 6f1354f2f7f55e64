#include "decoder/audio/log_mel.h"

#include <kiss_fftr.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/audio/mel_filters.h"
#include "decoder/status.h"

#define LEAST_ENERGY 1e-10F
#define DYNAMIC_RANGE 1e-8F /* nothing is quieter than this part of the loudest */

struct log_mel {
    const audio_preprocessor *shape;
    audio_recording *recording;
    size_t length; /* in samples, with any padding */
    size_t frames;
    float quietest;

    mel_filter *filters;
    kiss_fftr_cfg fft;
    float *taper;
    float *tapered; /* and then the power spectrum */
    kiss_fft_cpx *spectrum;

    float *samples;      /* that a window's frames span */
    float *energies;     /* [bins, window_frames] */
    size_t first_energy; /* the frame that they begin with, or SIZE_MAX */
};

static size_t frames_from(const log_mel *features, size_t first)
{
    size_t left = first < features->frames ? features->frames - first : 0;
    return left < features->shape->window_frames ? left : features->shape->window_frames;
}

/* Frames are centred on their hop, and the signal is mirrored where they reach past its ends. */
static weft_status read_samples(log_mel *features, size_t first_frame, size_t frames)
{
    const size_t half = features->shape->fft_size / 2;
    const size_t centre = first_frame * features->shape->hop;
    const size_t count = (frames - 1) * features->shape->hop + 2 * half;
    const size_t before = centre < half ? half - centre : 0;
    float *samples = features->samples;
    TRY(recording_read(features->recording, centre + before - half, count - before,
                       samples + before));
    for (size_t i = 0; i < before; i++) {
        TRY(recording_read(features->recording, before - i, 1, &samples[i]));
    }
    const size_t last = features->length - 1 + half - centre;
    for (size_t i = last + 1; i < count; i++) {
        samples[i] = samples[2 * last - i];
    }
    return WEFT_OK;
}

/* Writes one column of the energies. */
static void analyse_frame(log_mel *features, const float *samples, float *energies)
{
    const audio_preprocessor *shape = features->shape;
    for (size_t i = 0; i < shape->fft_size; i++) {
        features->tapered[i] = samples[i] * features->taper[i];
    }
    kiss_fftr(features->fft, features->tapered, features->spectrum);
    float *power = features->tapered;
    for (size_t i = 0; i <= shape->fft_size / 2; i++) {
        kiss_fft_cpx at = features->spectrum[i];
        power[i] = at.r * at.r + at.i * at.i;
    }
    for (size_t bin = 0; bin < shape->bins; bin++) {
        const mel_filter *filter = &features->filters[bin];
        float energy = 0;
        for (size_t i = 0; i < filter->count; i++) {
            energy += filter->weights[i] * power[filter->first + i];
        }
        energies[bin * shape->window_frames] = energy;
    }
}

static weft_status analyse_window(log_mel *features, size_t first)
{
    const audio_preprocessor *shape = features->shape;
    const size_t frames = frames_from(features, first);
    if (features->first_energy == first || frames == 0) {
        return WEFT_OK;
    }
    TRY(read_samples(features, first, frames));
    memset(features->energies, 0, shape->bins * shape->window_frames * sizeof(float));

    /* Most of a short clip's window is padding, whose energies stay 0. */
    const size_t silent_from = recording_length(features->recording) + shape->fft_size / 2;
    for (size_t i = 0; i < frames && (first + i) * shape->hop < silent_from; i++) {
        analyse_frame(features, features->samples + i * shape->hop, features->energies + i);
    }
    features->first_energy = first;
    return WEFT_OK;
}

static weft_status allocate(log_mel *features)
{
    const audio_preprocessor *shape = features->shape;
    features->filters = mel_filters_create(shape);
    features->fft = kiss_fftr_alloc((int)shape->fft_size, 0, NULL, NULL);
    features->taper = calloc(shape->fft_size, sizeof(float));
    features->tapered = calloc(shape->fft_size, sizeof(float));
    features->spectrum = calloc(shape->fft_size / 2 + 1, sizeof(kiss_fft_cpx));
    features->samples = calloc(shape->window_samples + shape->fft_size, sizeof(float));
    features->energies = calloc(shape->window_frames, shape->bins * sizeof(float));
    if (features->filters == NULL || features->fft == NULL || features->taper == NULL ||
        features->tapered == NULL || features->spectrum == NULL || features->samples == NULL ||
        features->energies == NULL) {
        return out_of_memory();
    }
    /* A periodic Hann window. */
    for (size_t i = 0; i < shape->fft_size; i++) {
        features->taper[i] =
            (float)(0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)shape->fft_size));
    }
    return WEFT_OK;
}

weft_status log_mel_open(const audio_preprocessor *preprocessor, audio_recording *recording,
                         log_mel **features)
{
    log_mel *opened = calloc(1, sizeof *opened);
    *features = opened;
    if (opened == NULL) {
        return out_of_memory();
    }
    const size_t length = recording_length(recording);
    opened->shape = preprocessor;
    opened->recording = recording;
    opened->length = length > preprocessor->window_samples ? length : preprocessor->window_samples;
    opened->frames = opened->length / preprocessor->hop;
    opened->first_energy = SIZE_MAX;
    TRY(allocate(opened));

    float loudest = 0;
    for (size_t first = 0; first < opened->frames; first += preprocessor->window_frames) {
        TRY(analyse_window(opened, first));
        for (size_t i = 0; i < preprocessor->bins * preprocessor->window_frames; i++) {
            loudest = opened->energies[i] > loudest ? opened->energies[i] : loudest;
        }
    }
    opened->quietest = fmaxf(loudest * DYNAMIC_RANGE, LEAST_ENERGY);
    return WEFT_OK;
}

void log_mel_free(log_mel *features)
{
    if (features != NULL) {
        free(features->filters);
        kiss_fftr_free(features->fft);
        free(features->taper);
        free(features->tapered);
        free(features->spectrum);
        free(features->samples);
        free(features->energies);
        free(features);
    }
}

static float feature_of(float energy)
{
    return (log10f(energy) + 4) / 4;
}

weft_status log_mel_window(log_mel *features, size_t first, float *window)
{
    TRY(analyse_window(features, first));
    const size_t width = features->shape->window_frames;
    const size_t frames = frames_from(features, first);
    const float lowest = feature_of(features->quietest);
    for (size_t bin = 0; bin < features->shape->bins; bin++) {
        const float *energies = features->energies + bin * width;
        float *row = window + bin * width;
        for (size_t i = 0; i < frames; i++) {
            row[i] = energies[i] > features->quietest ? feature_of(energies[i]) : lowest;
        }
        memset(row + frames, 0, (width - frames) * sizeof *row);
    }
    return WEFT_OK;
}
