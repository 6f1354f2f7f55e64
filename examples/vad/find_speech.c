/* Prints when speech starts and ends in a sound file, by streaming it through silero-vad. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sndfile.h>
#include <weft/weft.h>

/* At 16 kHz the model takes 512 new samples after the last 64 old ones. At 8 kHz, half of each. */
enum {
    CHUNK = 512,
    CONTEXT = 64
};

#define CHUNK_SECONDS 0.032
#define STARTS_ABOVE 0.5F
#define ENDS_BELOW 0.35F
#define LONGEST_PAUSE 0.25 /* seconds */

typedef struct listener {
    SNDFILE *file;
    SF_INFO format;
    float *frames; /* one chunk of the file */
    size_t frame_count;

    weft_session *session;
    weft_stream *stream;
    weft_value *inputs[3]; /* input, state and sr; the stream supplies the state */
    size_t chunk;
    size_t context;
} listener;

static weft_status open_sound(listener *self, const char *path)
{
    self->file = sf_open(path, SFM_READ, &self->format);
    if (self->file == NULL) {
        return weft_fail(WEFT_ERROR_IO, "%s: %s", path, sf_strerror(NULL));
    }
    if (self->format.samplerate < 8000) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s: the rate is %d Hz, but must be 8000 or more",
                         path, self->format.samplerate);
    }
    self->frame_count = (size_t)(self->format.samplerate * CHUNK_SECONDS + 0.5);
    self->frames = calloc(self->frame_count, (size_t)self->format.channels * sizeof(float));
    return self->frames != NULL ? WEFT_OK : weft_fail(WEFT_ERROR_MEMORY, "out of memory");
}

static weft_status open_stream(listener *self, const char *config)
{
    weft_options *options = NULL;
    weft_status status = weft_options_open(config, &options);
    if (status == WEFT_OK) {
        status = weft_options_select(options, "session", "vad");
    }
    if (status == WEFT_OK) {
        status = weft_session_open(NULL, options, &self->session);
    }
    weft_options_free(options);
    return status == WEFT_OK ? weft_stream_open(self->session, &self->stream) : status;
}

static weft_status make_inputs(listener *self)
{
    const size_t divisor = self->format.samplerate < 16000 ? 2 : 1;
    const int64_t rate = 16000 / (int64_t)divisor;
    self->chunk = CHUNK / divisor;
    self->context = CONTEXT / divisor;
    const int64_t shape[] = {1, (int64_t)(self->context + self->chunk)};
    weft_status status = weft_value_create(WEFT_FLOAT32, 2, shape, NULL, &self->inputs[0]);
    return status == WEFT_OK ? weft_value_create(WEFT_INT64, 0, NULL, &rate, &self->inputs[2])
                             : status;
}

/*
 * Moves the model's input on by a chunk, and gives the frames that were read. Each sample is the
 * mean of the frames and channels that it spans, which is resampling enough for a detector.
 */
static sf_count_t read_chunk(listener *self)
{
    const size_t channels = (size_t)self->format.channels;
    memset(self->frames, 0, self->frame_count * channels * sizeof(float));
    sf_count_t count = sf_readf_float(self->file, self->frames, (sf_count_t)self->frame_count);

    float *samples = weft_value_data(self->inputs[0]);
    memcpy(samples, samples + self->chunk, self->context * sizeof(float));
    for (size_t i = 0; i < self->chunk; i++) {
        const size_t first = i * self->frame_count / self->chunk * channels;
        const size_t end = (i + 1) * self->frame_count / self->chunk * channels;
        float sum = 0;
        for (size_t at = first; at < end; at++) {
            sum += self->frames[at];
        }
        samples[self->context + i] = sum / (float)(end - first);
    }
    return count;
}

static weft_status rate_chunk(listener *self, float *speech)
{
    weft_value *outputs[2]; /* output, and stateN, which the stream keeps */
    weft_status status = weft_stream_feed(self->stream, self->inputs, 3, outputs, 2);
    if (status != WEFT_OK) {
        return status;
    }
    if (outputs[0] != NULL && weft_value_type(outputs[0]) == WEFT_FLOAT32 &&
        weft_value_count(outputs[0]) == 1) {
        *speech = *(const float *)weft_value_data(outputs[0]);
    } else {
        status = weft_fail(WEFT_ERROR_MODEL, "the model's first output is not one probability");
    }
    weft_value_release(outputs[0]);
    weft_value_release(outputs[1]);
    return status;
}

static weft_status print_speech(listener *self)
{
    bool is_speaking = false;
    double start = 0;
    double end = 0;
    double now = 0;
    for (sf_count_t count = 0; (count = read_chunk(self)) > 0;) {
        float speech = 0;
        weft_status status = rate_chunk(self, &speech);
        if (status != WEFT_OK) {
            return status;
        }
        start = is_speaking ? start : now;
        now += (double)count / self->format.samplerate;
        if (speech > (is_speaking ? ENDS_BELOW : STARTS_ABOVE)) {
            is_speaking = true;
            end = now;
        } else if (is_speaking && now - end > LONGEST_PAUSE) {
            is_speaking = false;
            printf("%.2f\t%.2f\n", start, end);
        }
    }
    if (is_speaking) {
        printf("%.2f\t%.2f\n", start, end);
    }
    return sf_error(self->file) == 0 ? WEFT_OK
                                     : weft_fail(WEFT_ERROR_IO, "%s", sf_strerror(self->file));
}

int main(int count, char **arguments)
{
    if (count != 3) {
        (void)fputs("usage: find_speech WEFT.INI SOUND.WAV\n", stderr);
        return 2;
    }
    listener self = {0};
    bool failed = open_sound(&self, arguments[2]) != WEFT_OK ||
                  open_stream(&self, arguments[1]) != WEFT_OK || make_inputs(&self) != WEFT_OK ||
                  print_speech(&self) != WEFT_OK;
    if (failed) {
        (void)fprintf(stderr, "find_speech: %s\n", weft_last_error());
    }
    weft_value_release(self.inputs[0]);
    weft_value_release(self.inputs[2]);
    weft_stream_free(self.stream);
    weft_session_free(self.session);
    free(self.frames);
    if (self.file != NULL) {
        sf_close(self.file);
    }
    return failed;
}
