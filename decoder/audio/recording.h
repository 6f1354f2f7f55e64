/*
 * A recording as one channel at a model's rate, whatever it was stored as. Only a few minutes of it
 * are in memory at a time.
 */
#ifndef DECODER_AUDIO_RECORDING_H
#define DECODER_AUDIO_RECORDING_H

#include <weft/decoder.h>

typedef struct audio_recording audio_recording;

/*
 * Opens a request's file or samples, and reads it through once, so that a fault anywhere in it
 * shows before any model runs. `request` must outlive it, and its poll can cancel any reading.
 * It may last `most_seconds`, unless that is 0. Call recording_free() whether or not this succeeds.
 */
weft_status recording_open(const weft_request *request, size_t rate, size_t most_seconds,
                           audio_recording **recording);
void recording_free(audio_recording *recording);

/* In samples, and at least 1. */
size_t recording_length(const audio_recording *recording);

/* Gives silence past the end. Going back by more than two minutes starts the file again. */
weft_status recording_read(audio_recording *recording, size_t first, size_t count, float *samples);

#endif
