#include "decoder/audio/sound.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sndfile.h>
#include <soxr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decoder/status.h"

enum {
    BLOCK = 16384, /* values read at a time, over all channels; libsndfile has at most 1,024 */
    LOWEST_RATE = 100,
    HIGHEST_RATE = 100000000
};

/* Room for unscaled 32-bit integers, while a power spectrum still fits a float. */
#define LOUDEST 1e10F

struct sound_reader {
    const weft_request *request;
    SNDFILE *file; /* NULL for the caller's samples */
    size_t channels;
    size_t rate;
    bool repeats;
    soxr_t resampler;   /* NULL if the rate is right */
    weft_status status; /* of the reading that the resampler has asked for */
    size_t position;    /* frames read so far */
    float block[BLOCK];
};

/* libsndfile keeps the reason why a file did not open in a global. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static weft_status inspect_path(const char *path, bool *is_regular)
{
    /* To libsndfile this is standard input. */
    if (strcmp(path, "-") == 0) {
        return WEFT_OK;
    }
    struct stat about;
    if (stat(path, &about) != 0 || access(path, R_OK) != 0) {
        return weft_fail(WEFT_ERROR_IO, "%s", strerror(errno));
    }
    if (S_ISDIR(about.st_mode)) {
        return weft_fail(WEFT_ERROR_IO, "it is a folder, not a recording");
    }
    *is_regular = S_ISREG(about.st_mode);
    if (*is_regular && about.st_size == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file is empty");
    }
    return WEFT_OK;
}

static weft_status open_file(sound_reader *reader, const char *path)
{
    TRY(inspect_path(path, &reader->repeats));
    SF_INFO info = {0};
    weft_status status = WEFT_OK;
    (void)pthread_mutex_lock(&opening);
    reader->file = sf_open(path, SFM_READ, &info);
    if (reader->file == NULL) {
        status =
            weft_fail(WEFT_ERROR_ARGUMENT,
                      "it is no audio that libsndfile reads, such as WAV, FLAC, Ogg or MP3: %s",
                      sf_strerror(NULL));
    }
    (void)pthread_mutex_unlock(&opening);
    reader->channels = (size_t)info.channels;
    reader->rate = (size_t)info.samplerate;
    return status;
}

static weft_status read_frames(sound_reader *reader, size_t most, size_t *count)
{
    const weft_request *request = reader->request;
    if (reader->file == NULL) {
        size_t left = request->sample_count - reader->position;
        *count = left < most ? left : most;
        memcpy(reader->block, request->samples + reader->position, *count * sizeof(float));
        return WEFT_OK;
    }
    sf_count_t got = sf_readf_float(reader->file, reader->block, (sf_count_t)most);
    if (got < 0 || sf_error(reader->file) != SF_ERR_NO_ERROR) {
        return weft_fail(WEFT_ERROR_IO, "the file is damaged after %.2f s: %s",
                         (double)reader->position / (double)reader->rate,
                         sf_strerror(reader->file));
    }
    *count = (size_t)got;
    return WEFT_OK;
}

static weft_status check_block(const sound_reader *reader, size_t frames)
{
    for (size_t i = 0; i < frames * reader->channels; i++) {
        const float sample = reader->block[i];
        if (!(fabsf(sample) <= LOUDEST)) {
            const size_t frame = reader->position + i / reader->channels;
            return weft_fail(WEFT_ERROR_ARGUMENT,
                             "sample %zu, at %.2f s, is %g, but should be from -1 to 1", frame,
                             (double)frame / (double)reader->rate, isnan(sample) ? NAN : sample);
        }
    }
    return WEFT_OK;
}

/* Puts the mean of the channels of up to `most` further frames at the start of the block. */
static weft_status read_block(sound_reader *reader, size_t most, size_t *count)
{
    const size_t channels = reader->channels;
    TRY(read_frames(reader, most < BLOCK / channels ? most : BLOCK / channels, count));
    TRY(check_block(reader, *count));
    reader->position += *count;
    for (size_t frame = 0; channels > 1 && frame < *count; frame++) {
        float sum = 0;
        for (size_t channel = 0; channel < channels; channel++) {
            sum += reader->block[frame * channels + channel];
        }
        reader->block[frame] = sum / (float)channels;
    }
    return WEFT_OK;
}

static size_t feed_resampler(void *user, soxr_in_t *samples, size_t most)
{
    sound_reader *reader = user;
    size_t count = 0;
    /* It may ask again after a failure. */
    if (reader->status == WEFT_OK) {
        reader->status = read_block(reader, most, &count);
    }
    *samples = reader->status == WEFT_OK ? reader->block : NULL;
    return reader->status == WEFT_OK ? count : 0;
}

static weft_status open_resampler(sound_reader *reader, size_t rate)
{
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_error_t problem = NULL;
    reader->resampler =
        soxr_create((double)reader->rate, (double)rate, 1, &problem, NULL, &quality, NULL);
    if (problem == NULL) {
        problem = soxr_set_input_fn(reader->resampler, feed_resampler, reader, BLOCK);
    }
    if (problem != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "cannot resample from %zu to %zu Hz: %s",
                         reader->rate, rate, problem);
    }
    return WEFT_OK;
}

weft_status sound_open(const weft_request *request, size_t rate, sound_reader **reader)
{
    sound_reader *opened = calloc(1, sizeof *opened);
    *reader = opened;
    if (opened == NULL) {
        return out_of_memory();
    }
    opened->request = request;
    if (request->audio_path != NULL) {
        TRY(open_file(opened, request->audio_path));
    } else {
        opened->channels = 1;
        opened->rate = request->sample_rate;
        opened->repeats = true;
    }
    if (opened->rate < LOWEST_RATE || opened->rate > HIGHEST_RATE) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the sample rate is %zu, but must be from %d to %d Hz", opened->rate,
                         LOWEST_RATE, HIGHEST_RATE);
    }
    return opened->rate == rate ? WEFT_OK : open_resampler(opened, rate);
}

void sound_close(sound_reader *reader)
{
    if (reader != NULL && reader->file != NULL) {
        (void)sf_close(reader->file);
    }
    if (reader != NULL && reader->resampler != NULL) {
        soxr_delete(reader->resampler);
    }
    free(reader);
}

bool sound_repeats(const sound_reader *reader)
{
    return reader->repeats;
}

weft_status sound_read(sound_reader *reader, float *samples, size_t most, size_t *count)
{
    if (reader->resampler == NULL) {
        TRY(read_block(reader, most, count));
        memcpy(samples, reader->block, *count * sizeof *samples);
        return WEFT_OK;
    }
    *count = soxr_output(reader->resampler, samples, most);
    TRY(reader->status);
    soxr_error_t problem = soxr_error(reader->resampler);
    return problem == NULL ? WEFT_OK : weft_fail(WEFT_ERROR_MEMORY, "resampling: %s", problem);
}
