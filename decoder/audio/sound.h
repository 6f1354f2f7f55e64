/* A request's sound from its start to its end, mixed down to one channel and resampled. */
#ifndef DECODER_AUDIO_SOUND_H
#define DECODER_AUDIO_SOUND_H

#include <weft/decoder.h>

typedef struct sound_reader sound_reader;

/* `request` must outlive the reader. Call sound_close() whether or not this succeeds. */
weft_status sound_open(const weft_request *request, size_t rate, sound_reader **reader);
void sound_close(sound_reader *reader);

/* Goes back to the start, also of what came from a pipe. */
weft_status sound_rewind(sound_reader *reader);

/* Gives up to `most` further samples, and none at the end. The request's poll can cancel it. */
weft_status sound_read(sound_reader *reader, float *samples, size_t most, size_t *count);

#endif
