#include "decoder/audio/sound.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sndfile.h>
#include <soxr.h>
#include <stdio.h>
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
    FILE *copy;        /* of what came from a pipe, or NULL */
    SNDFILE *file;     /* NULL for the caller's samples */
    sf_count_t offset; /* in the request's bytes */
    size_t channels;
    size_t rate;
    size_t wanted_rate;
    soxr_t resampler;   /* NULL if the rate is right */
    weft_status status; /* of the reading that the resampler has asked for */
    size_t position;    /* frames read so far */
    float block[BLOCK];
};

/* libsndfile keeps the reason why a file did not open in a global. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static weft_status check_poll(const weft_request *request)
{
    if (request->poll != NULL && request->poll(request->poll_user) != 0) {
        return weft_fail(WEFT_ERROR_CANCELLED, "the request was cancelled");
    }
    return WEFT_OK;
}

static weft_status cannot_copy(void)
{
    return weft_fail(errno == ENOMEM ? WEFT_ERROR_MEMORY : WEFT_ERROR_IO,
                     "cannot copy it to a temporary file: %s", strerror(errno));
}

/* libsndfile seeks in FLAC and other formats, and a recording is read more than once. */
static weft_status copy_pipe(sound_reader *reader, int source)
{
    reader->copy = tmpfile();
    if (reader->copy == NULL) {
        return cannot_copy();
    }
    for (ssize_t count = 1; count != 0;) {
        TRY(check_poll(reader->request));
        count = read(source, reader->block, sizeof reader->block);
        if (count < 0 && errno != EINTR) {
            return weft_fail(WEFT_ERROR_IO, "%s", strerror(errno));
        }
        if (count > 0 && fwrite(reader->block, (size_t)count, 1, reader->copy) != 1) {
            return cannot_copy();
        }
    }
    if (fflush(reader->copy) != 0) {
        return cannot_copy();
    }
    return ftell(reader->copy) != 0 ? WEFT_OK : weft_fail(WEFT_ERROR_ARGUMENT, "the file is empty");
}

static weft_status take_source(sound_reader *reader, int source)
{
    struct stat about;
    if (source < 0 || fstat(source, &about) != 0) {
        return weft_fail(WEFT_ERROR_IO, "%s", strerror(errno));
    }
    if (S_ISDIR(about.st_mode) || S_ISCHR(about.st_mode)) {
        return weft_fail(WEFT_ERROR_IO, "it is a %s, not a recording",
                         S_ISDIR(about.st_mode) ? "folder" : "terminal or another device");
    }
    if (!S_ISREG(about.st_mode) || strcmp(reader->request->audio_path, "-") == 0) {
        return copy_pipe(reader, source);
    }
    return about.st_size > 0 ? WEFT_OK : weft_fail(WEFT_ERROR_ARGUMENT, "the file is empty");
}

static weft_status take_path(sound_reader *reader, const char *path)
{
    if (strcmp(path, "-") == 0) {
        return take_source(reader, STDIN_FILENO);
    }
    int source = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    weft_status status = take_source(reader, source);
    if (source >= 0) {
        (void)close(source);
    }
    return status;
}

/* ---- A request's bytes, as a file for libsndfile ---- */

static sf_count_t bytes_length(void *user)
{
    return (sf_count_t)((const sound_reader *)user)->request->audio_size;
}

static sf_count_t bytes_tell(void *user)
{
    return ((const sound_reader *)user)->offset;
}

static sf_count_t bytes_seek(sf_count_t offset, int whence, void *user)
{
    sound_reader *reader = user;
    const sf_count_t origin = whence == SEEK_END   ? bytes_length(reader)
                              : whence == SEEK_CUR ? reader->offset
                                                   : 0;
    if (__builtin_add_overflow(origin, offset, &offset) || offset < 0) {
        return -1;
    }
    reader->offset = offset;
    return offset;
}

static sf_count_t bytes_read(void *to, sf_count_t most, void *user)
{
    sound_reader *reader = user;
    const sf_count_t left = bytes_length(reader) - reader->offset;
    const sf_count_t count = left < most ? left : most;
    if (count <= 0) {
        return 0;
    }
    memcpy(to, (const char *)reader->request->audio + reader->offset, (size_t)count);
    reader->offset += count;
    return count;
}

/* ---- Reading ---- */

/* A file goes by its name, from which libsndfile tells the formats that have no header. */
static SNDFILE *open_sound(sound_reader *reader, SF_INFO *info)
{
    if (reader->request->audio != NULL) {
        SF_VIRTUAL_IO bytes = {bytes_length, bytes_seek, bytes_read, NULL, bytes_tell};
        reader->offset = 0;
        return sf_open_virtual(&bytes, SFM_READ, info, reader);
    }
    if (reader->copy == NULL) {
        return sf_open(reader->request->audio_path, SFM_READ, info);
    }
    /* Some versions close the descriptor after a failure, whatever they are told. */
    int own = fcntl(fileno(reader->copy), F_DUPFD_CLOEXEC, 0);
    (void)lseek(own, 0, SEEK_SET);
    return sf_open_fd(own, SFM_READ, info, SF_TRUE);
}

static weft_status open_file(sound_reader *reader)
{
    SF_INFO info = {0};
    weft_status status = WEFT_OK;
    (void)pthread_mutex_lock(&opening);
    errno = 0;
    reader->file = open_sound(reader, &info);
    if (errno == ENOMEM && reader->file == NULL) {
        status = out_of_memory();
    } else if (reader->file == NULL) {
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
    errno = 0;
    sf_count_t got = sf_readf_float(reader->file, reader->block, (sf_count_t)most);
    if (got < (sf_count_t)most && errno == ENOMEM) {
        return out_of_memory(); /* with FLAC that looks like the end of the file */
    }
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
    errno = 0;
    reader->resampler =
        soxr_create((double)reader->rate, (double)rate, 1, &problem, NULL, &quality, NULL);
    if (problem == NULL) {
        problem = soxr_set_input_fn(reader->resampler, feed_resampler, reader, BLOCK);
    }
    if (problem != NULL && errno == ENOMEM) {
        return out_of_memory();
    }
    if (problem != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "cannot resample from %zu to %zu Hz: %s",
                         reader->rate, rate, problem);
    }
    return WEFT_OK;
}

static void stop_reading(sound_reader *reader)
{
    if (reader->file != NULL) {
        (void)sf_close(reader->file);
    }
    if (reader->resampler != NULL) {
        soxr_delete(reader->resampler);
    }
    reader->file = NULL;
    reader->resampler = NULL;
    reader->position = 0;
}

weft_status sound_rewind(sound_reader *reader)
{
    stop_reading(reader);
    if (reader->request->audio_path != NULL || reader->request->audio != NULL) {
        TRY(open_file(reader));
    } else {
        reader->channels = 1;
        reader->rate = reader->request->sample_rate;
    }
    if (reader->rate < LOWEST_RATE || reader->rate > HIGHEST_RATE) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "the sample rate is %zu, but must be from %d to %d Hz", reader->rate,
                         LOWEST_RATE, HIGHEST_RATE);
    }
    return reader->rate == reader->wanted_rate ? WEFT_OK
                                               : open_resampler(reader, reader->wanted_rate);
}

weft_status sound_open(const weft_request *request, size_t rate, sound_reader **reader)
{
    sound_reader *opened = calloc(1, sizeof *opened);
    *reader = opened;
    if (opened == NULL) {
        return out_of_memory();
    }
    opened->request = request;
    opened->wanted_rate = rate;
    if (request->audio_path != NULL) {
        TRY(take_path(opened, request->audio_path));
    } else if (request->audio != NULL && request->audio_size == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the file is empty");
    }
    return sound_rewind(opened);
}

void sound_close(sound_reader *reader)
{
    if (reader == NULL) {
        return;
    }
    stop_reading(reader);
    if (reader->copy != NULL) {
        (void)fclose(reader->copy);
    }
    free(reader);
}

weft_status sound_read(sound_reader *reader, float *samples, size_t most, size_t *count)
{
    TRY(check_poll(reader->request));
    if (reader->resampler == NULL) {
        TRY(read_block(reader, most, count));
        memcpy(samples, reader->block, *count * sizeof *samples);
        return WEFT_OK;
    }
    *count = soxr_output(reader->resampler, samples, most);
    TRY(reader->status);
    soxr_error_t problem = soxr_error(reader->resampler);
    return problem == NULL
               ? WEFT_OK
               : weft_fail(WEFT_ERROR_MEMORY, "out of memory in resampling: %s", problem);
}
