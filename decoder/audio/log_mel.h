/* Whisper's features of a recording, a window at a time. */
#ifndef DECODER_AUDIO_LOG_MEL_H
#define DECODER_AUDIO_LOG_MEL_H

#include "decoder/audio/preprocessor.h"
#include "decoder/audio/recording.h"

typedef struct log_mel log_mel;

/*
 * Goes through the recording, since every feature depends on its loudest moment. Both arguments
 * must outlive `*features`. Call log_mel_free() whether or not this succeeds.
 */
weft_status log_mel_open(const audio_preprocessor *preprocessor, audio_recording *recording,
                         log_mel **features);
void log_mel_free(log_mel *features);

/*
 * Fills [bins, window_frames] from the frame `first` on, with zeros after the last frame. A
 * recording that is shorter than a window is first padded to one with silence.
 */
weft_status log_mel_window(log_mel *features, size_t first, float *window);

#endif
