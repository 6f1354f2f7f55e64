/*
 * Writes what the decoder makes of an audio file, as raw floats, for the tests in Python.
 *
 *     audio_probe samples FILE RATE [FIRST COUNT]...    all of them, or these stretches
 *     audio_probe features FILE CONFIG FIRST...         the windows from these frames on
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/audio/log_mel.h"
#include "decoder/files.h"
#include "decoder/status.h"

typedef struct probe {
    weft_request request;
    audio_recording *recording;
    audio_preprocessor preprocessor;
    json_t *config;
    log_mel *features;
} probe;

static size_t number(const char *text)
{
    return strtoul(text, NULL, 10);
}

static weft_status write_floats(const probe *state, size_t first, size_t count)
{
    float *floats = calloc(count, sizeof *floats);
    if (floats == NULL) {
        return out_of_memory();
    }
    weft_status status = state->features != NULL
                             ? log_mel_window(state->features, first, floats)
                             : recording_read(state->recording, first, count, floats);
    (void)fwrite(floats, sizeof *floats, count, stdout);
    free(floats);
    return status;
}

static weft_status write_samples(probe *state, char **arguments)
{
    TRY(recording_open(&state->request, number(arguments[0]), 0, &state->recording));
    if (arguments[1] == NULL) {
        return write_floats(state, 0, recording_length(state->recording));
    }
    for (char **pair = arguments + 1; pair[0] != NULL && pair[1] != NULL; pair += 2) {
        TRY(write_floats(state, number(pair[0]), number(pair[1])));
    }
    return WEFT_OK;
}

static weft_status write_features(probe *state, char **arguments)
{
    audio_preprocessor *preprocessor = &state->preprocessor;
    TRY(file_read_json(arguments[0], &state->config));
    TRY(preprocessor_read(state->config, preprocessor));
    TRY(recording_open(&state->request, preprocessor->rate, 0, &state->recording));
    TRY(log_mel_open(preprocessor, state->recording, &state->features));
    for (char **first = arguments + 1; *first != NULL; first++) {
        TRY(write_floats(state, number(*first), preprocessor->bins * preprocessor->window_frames));
    }
    return WEFT_OK;
}

int main(int count, char **arguments)
{
    if (count < 4) {
        return 2;
    }
    probe state = {.request.audio_path = arguments[2]};
    weft_status status = strcmp(arguments[1], "samples") == 0
                             ? write_samples(&state, arguments + 3)
                             : write_features(&state, arguments + 3);
    if (status != WEFT_OK) {
        (void)fprintf(stderr, "%s\n", weft_last_error());
    }
    log_mel_free(state.features);
    recording_free(state.recording);
    json_decref(state.config);
    return status != WEFT_OK;
}
