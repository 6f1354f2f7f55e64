/* From a request with a recording to its result. */
#include <stdlib.h>
#include <strings.h>

#include "decoder/speech/ctc.h"
#include "decoder/speech/given_features.h"
#include "decoder/speech/model.h"
#include "decoder/speech/whisper.h"
#include "decoder/status.h"

struct speech_run {
    speech_job job;
    token_reporter reporter;
    ctc_run *ctc; /* this or the next */
    whisper_run *whisper;
};

weft_status speech_check_choices(const speech_model *speech, speech_choices choices)
{
    if (!speech->is_ctc) {
        whisper_prompt prompt;
        return whisper_prompt_for(&speech->whisper, choices, &prompt);
    }
    if ((choices.language != NULL && strcasecmp(choices.language, "auto") != 0) ||
        (choices.task != NULL && strcasecmp(choices.task, "transcribe") != 0)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "a CTC model has no choice of language or task");
    }
    return WEFT_OK;
}

static weft_status read_boolean(const char *key, const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2 == 1;
            return WEFT_OK;
        }
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "%s is \"%s\", but must be true or false", key, text);
}

static weft_status read_choices(const char *const *pairs, speech_choices *choices)
{
    for (; pairs != NULL && pairs[0] != NULL && pairs[1] != NULL; pairs += 2) {
        if (strcasecmp(pairs[0], "language") == 0) {
            choices->language = pairs[1];
        } else if (strcasecmp(pairs[0], "task") == 0) {
            choices->task = pairs[1];
        } else if (strcasecmp(pairs[0], "timestamps") == 0) {
            TRY(read_boolean(pairs[0], pairs[1], &choices->timestamps));
        }
    }
    return WEFT_OK;
}

static weft_status check_input(const speech_job *job)
{
    const weft_request *request = job->request;
    const int inputs = (request->audio_path != NULL) + (request->audio != NULL) +
                       (request->samples != NULL) + (request->features != NULL);
    const bool takes_audio = speech_takes_audio(job->decoder->speech);
    if (request->text != NULL || request->ids != NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "the model takes %s, not text",
                         takes_audio ? "audio" : "features");
    }
    if (inputs != 1) {
        return weft_fail(
            WEFT_ERROR_ARGUMENT,
            "a request to a speech model has one of audio_path, audio, samples and features");
    }
    if (request->want_attention != 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a speech model gives no attention");
    }
    if (job->settings->stop.length > 0) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "a speech model takes no stop");
    }
    if (request->features == NULL) {
        return takes_audio ? WEFT_OK
                           : weft_fail(WEFT_ERROR_ARGUMENT,
                                       "the model takes features; audio needs a preprocessor key");
    }
    if (job->choices.timestamps) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "timestamps need audio, since features have no rate");
    }
    return features_check(request->features);
}

static weft_status failing_in_file(const speech_job *job, weft_status status)
{
    const char *path = job->request->audio_path;
    return path != NULL ? failing_in(path, status) : status;
}

static weft_status start_model(speech_model *speech, speech_run *run)
{
    speech_job *job = &run->job;
    TRY(reporter_init(job->reporter, job->request, job->decoder->target,
                      speech->is_ctc ? WITH_SPECIAL : WITHOUT_SPECIAL));
    if (job->request->features == NULL) {
        TRY(recording_open(job->request, job->preprocessor->rate, speech->most_seconds,
                           &job->recording));
    }
    return speech->is_ctc ? ctc_start(&speech->ctc, job, &run->ctc)
                          : whisper_start(&speech->whisper, job, &run->whisper);
}

weft_status speech_start(const weft_decoder *decoder, const weft_request *request,
                         const search_settings *settings, speech_run **run)
{
    *run = calloc(1, sizeof **run);
    if (*run == NULL) {
        return out_of_memory();
    }
    speech_model *speech = decoder->speech;
    speech_job *job = &(*run)->job;
    *job = (speech_job){
        .decoder = decoder,
        .request = request,
        .settings = settings,
        .choices = speech->choices,
        .preprocessor = &speech->preprocessor,
        .reporter = &(*run)->reporter,
    };
    TRY(read_choices(request->settings, &job->choices));
    TRY(speech_check_choices(speech, job->choices));
    TRY(check_input(job));
    return failing_in_file(job, start_model(speech, *run));
}

weft_status speech_advance(speech_run *run, weft_result **result)
{
    const speech_job *job = &run->job;
    TRY(failing_in_file(job, run->ctc != NULL ? ctc_advance(run->ctc, result)
                                              : whisper_advance(run->whisper, result)));
    if (*result == NULL) {
        return WEFT_OK;
    }
    if (job->recording != NULL) {
        (*result)->duration =
            (double)recording_length(job->recording) / (double)job->preprocessor->rate;
    }
    return failing_in_file(job, report_end(job->reporter));
}

void speech_close(speech_run *run)
{
    if (run != NULL) {
        ctc_close(run->ctc);
        whisper_close(run->whisper);
        recording_free(run->job.recording);
        reporter_clear(&run->reporter);
        free(run);
    }
}
