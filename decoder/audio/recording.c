#include "decoder/audio/recording.h"

#include <stdlib.h>
#include <string.h>

#include "decoder/audio/sound.h"
#include "decoder/status.h"
#include "decoder/text/buffer.h"

/* In samples. Half of the larger is two minutes at 16 kHz. */
enum {
    PIECE = 1 << 16,
    MOST_KEPT = 1 << 22
};

struct audio_recording {
    size_t length;
    sound_reader *reader; /* stands at the end of what is kept */
    float *kept;
    size_t first_kept;
    size_t kept_count;
    size_t capacity;
};

static weft_status make_room(audio_recording *recording)
{
    if (recording->kept_count + PIECE <= recording->capacity) {
        return WEFT_OK;
    }
    if (recording->capacity >= MOST_KEPT) {
        size_t dropped = recording->kept_count - MOST_KEPT / 2;
        recording->first_kept += dropped;
        recording->kept_count -= dropped;
        memmove(recording->kept, recording->kept + dropped, recording->kept_count * sizeof(float));
        return WEFT_OK;
    }
    bool grew = array_reserve(&recording->kept, &recording->capacity, recording->kept_count + PIECE,
                              sizeof(float));
    return grew ? WEFT_OK : out_of_memory();
}

static weft_status read_piece(audio_recording *recording, size_t *count)
{
    TRY(make_room(recording));
    TRY(sound_read(recording->reader, recording->kept + recording->kept_count, PIECE, count));
    recording->kept_count += *count;
    return WEFT_OK;
}

weft_status recording_open(const weft_request *request, size_t rate, size_t most_seconds,
                           audio_recording **recording)
{
    audio_recording *opened = calloc(1, sizeof *opened);
    *recording = opened;
    if (opened == NULL) {
        return out_of_memory();
    }
    TRY(sound_open(request, rate, &opened->reader));
    size_t count = 0;
    do {
        TRY(read_piece(opened, &count));
        opened->length += count;
        if (most_seconds > 0 && opened->length > most_seconds * rate) {
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "the recording is longer than max_audio_seconds, which is %zu",
                             most_seconds);
        }
    } while (count > 0);
    if (opened->length == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the recording is empty: it has no samples");
    }
    return WEFT_OK;
}

void recording_free(audio_recording *recording)
{
    if (recording != NULL) {
        sound_close(recording->reader);
        free(recording->kept);
        free(recording);
    }
}

size_t recording_length(const audio_recording *recording)
{
    return recording->length;
}

/* Has the sample at `position`, which is within the recording, among those that are kept. */
static weft_status reach(audio_recording *recording, size_t position)
{
    if (position < recording->first_kept) {
        recording->first_kept = 0;
        recording->kept_count = 0;
        TRY(sound_rewind(recording->reader));
    }
    while (position >= recording->first_kept + recording->kept_count) {
        size_t count = 0;
        TRY(read_piece(recording, &count));
        if (count == 0) {
            return weft_fail(WEFT_ERROR_IO, "the file became shorter while it was being read");
        }
    }
    return WEFT_OK;
}

weft_status recording_read(audio_recording *recording, size_t first, size_t count, float *samples)
{
    size_t left = first < recording->length ? recording->length - first : 0;
    size_t audible = count < left ? count : left;
    memset(samples + audible, 0, (count - audible) * sizeof *samples);
    for (size_t done = 0; done < audible;) {
        TRY(reach(recording, first + done));
        size_t offset = first + done - recording->first_kept;
        size_t ready = recording->kept_count - offset;
        size_t part = ready < audible - done ? ready : audible - done;
        memcpy(samples + done, recording->kept + offset, part * sizeof *samples);
        done += part;
    }
    return WEFT_OK;
}
