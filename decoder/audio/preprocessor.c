#include "decoder/audio/preprocessor.h"

#include <math.h>
#include <string.h>

#include "decoder/status.h"

/* Leaves `*number` as it is if the key is absent. */
static weft_status read_size(const json_t *config, const char *key, size_t least, size_t most,
                             size_t *number)
{
    const json_t *value = json_object_get(config, key);
    if (value == NULL || json_is_null(value)) {
        return WEFT_OK;
    }
    double given = json_number_value(value);
    if (given < (double)least || given > (double)most || given != floor(given)) {
        return weft_fail(WEFT_ERROR_CONFIG, "%s must be a whole number from %zu to %zu", key, least,
                         most);
    }
    *number = (size_t)given;
    return WEFT_OK;
}

static weft_status read_log_mel(const json_t *config, audio_preprocessor *preprocessor)
{
    size_t seconds = 30;
    preprocessor->kind = FEATURES_LOG_MEL;
    preprocessor->bins = 80;
    preprocessor->fft_size = 400;
    preprocessor->hop = 160;
    TRY(read_size(config, "feature_size", 1, 1024, &preprocessor->bins));
    TRY(read_size(config, "n_fft", 4, 16384, &preprocessor->fft_size));
    TRY(read_size(config, "hop_length", 1, 16384, &preprocessor->hop));
    TRY(read_size(config, "chunk_length", 1, 600, &seconds));
    preprocessor->window_samples = seconds * preprocessor->rate;
    preprocessor->window_frames = preprocessor->window_samples / preprocessor->hop;
    if (preprocessor->fft_size % 2 != 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "n_fft is %zu, but must be even",
                         preprocessor->fft_size);
    }
    if (preprocessor->window_frames == 0 || preprocessor->fft_size > preprocessor->window_samples) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "n_fft and hop_length exceed the %zu samples of a chunk",
                         preprocessor->window_samples);
    }
    return WEFT_OK;
}

/* Older files do not name their type. */
static const char *type_of(const json_t *config)
{
    const char *type = json_string_value(json_object_get(config, "feature_extractor_type"));
    if (type != NULL) {
        return type;
    }
    return json_object_get(config, "n_fft") != NULL ? "WhisperFeatureExtractor"
                                                    : "Wav2Vec2FeatureExtractor";
}

bool preprocessor_is_for_audio(const json_t *config)
{
    return json_object_get(config, "sampling_rate") != NULL;
}

weft_status preprocessor_read(const json_t *config, audio_preprocessor *preprocessor)
{
    *preprocessor = (audio_preprocessor){.rate = 16000};
    TRY(read_size(config, "sampling_rate", 1000, 384000, &preprocessor->rate));
    const char *type = type_of(config);
    if (strcmp(type, "WhisperFeatureExtractor") == 0) {
        return read_log_mel(config, preprocessor);
    }
    if (strcmp(type, "Wav2Vec2FeatureExtractor") != 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "feature_extractor_type is %s, but Weft has only WhisperFeatureExtractor "
                         "and Wav2Vec2FeatureExtractor",
                         type);
    }
    preprocessor->kind = FEATURES_WAVEFORM;
    preprocessor->normalize = !json_is_false(json_object_get(config, "do_normalize"));
    return WEFT_OK;
}

void waveform_normalize(float *samples, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += samples[i];
    }
    const double mean = sum / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (samples[i] - mean) * (samples[i] - mean);
    }
    const double factor = 1 / sqrt(squares / (double)count + 1e-7);
    for (size_t i = 0; i < count; i++) {
        samples[i] = (float)((samples[i] - mean) * factor);
    }
}
