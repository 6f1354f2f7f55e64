/* From a Hugging Face folder to the speech keys, and from those to a speech_model. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/files.h"
#include "decoder/speech/model.h"
#include "decoder/status.h"

const char *const speech_keys[] = {"language", "task", "timestamps", NULL};

/* The files of a folder that the speech keys name or come from. */
typedef struct speech_files {
    char *preprocessor;
    char *config;
    char *generation;
    char *vocabulary;
} speech_files;

static char *path_in(const char *folder, const char *name)
{
    char *path = NULL;
    return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

/* The key is a list, in which only quotes keep a path's commas. */
static weft_status default_encoder(weft_options *options, const char *path)
{
    const char quote = strchr(path, '"') != NULL ? '\'' : '"';
    char *quoted = NULL;
    if (asprintf(&quoted, "%c%s%c", quote, path, quote) < 0) {
        return out_of_memory();
    }
    weft_status status = weft_options_set_default(options, "encoder", quoted);
    free(quoted);
    return status;
}

/* The loss of transformers takes the padding token as the blank. */
static weft_status describe_ctc(const speech_files *files, const char *model_path,
                                weft_options *options)
{
    json_t *config = NULL;
    TRY(file_read_json(files->config, &config));
    char blank[24];
    (void)snprintf(blank, sizeof blank, "%" JSON_INTEGER_FORMAT,
                   json_integer_value(json_object_get(config, "pad_token_id")));
    const char *kind =
        json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    weft_status status = WEFT_OK;
    if (kind != NULL && strstr(kind, "CTC") == NULL) {
        status =
            weft_fail(WEFT_ERROR_UNSUPPORTED, "a %s gives no text, as a CTC model would", kind);
    }
    json_decref(config);
    TRY(failing_in(files->config, status));
    TRY(failing_in(files->config, weft_options_set_default(options, "blank_id", blank)));
    TRY(default_encoder(options, model_path));
    bool has_vocabulary = false;
    TRY(file_look_for(files->vocabulary, &has_vocabulary));
    if (!has_vocabulary) {
        return WEFT_OK;
    }
    return weft_options_set_default(options, "target_vocabulary", files->vocabulary);
}

static weft_status describe(const speech_files *files, const char *model_path,
                            weft_options *options)
{
    json_t *config = NULL;
    TRY(file_read_optional_json(files->preprocessor, &config));
    const bool is_for_audio = config != NULL && preprocessor_is_for_audio(config);
    json_decref(config);
    if (!is_for_audio) {
        return WEFT_OK;
    }
    TRY(weft_options_set_default(options, "preprocessor", files->preprocessor));
    if (model_path != NULL) {
        return describe_ctc(files, model_path, options);
    }
    bool has_generation = false;
    TRY(file_look_for(files->generation, &has_generation));
    return weft_options_set_default(options, "speech_config",
                                    has_generation ? files->generation : files->config);
}

weft_status speech_describe_folder(const char *folder, const char *model_path,
                                   weft_options *options)
{
    const speech_files files = {
        .preprocessor = path_in(folder, "preprocessor_config.json"),
        .config = path_in(folder, "config.json"),
        .generation = path_in(folder, "generation_config.json"),
        .vocabulary = path_in(folder, "vocab.json"),
    };
    const bool has_paths = files.preprocessor != NULL && files.config != NULL &&
                           files.generation != NULL && files.vocabulary != NULL;
    weft_status status = has_paths ? describe(&files, model_path, options) : out_of_memory();
    free(files.preprocessor);
    free(files.config);
    free(files.generation);
    free(files.vocabulary);
    return status;
}

bool speech_is_ctc(const weft_options *options)
{
    return weft_options_text(options, "blank_id", 0) != NULL;
}

static weft_status open_preprocessor(speech_model *speech, const char *path)
{
    json_t *config = NULL;
    TRY(file_read_json(path, &config));
    weft_status status = preprocessor_read(config, &speech->preprocessor);
    json_decref(config);
    TRY(failing_in(path, status));
    if (speech->preprocessor.kind != (speech->is_ctc ? FEATURES_WAVEFORM : FEATURES_LOG_MEL)) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "%s: Weft gives a waveform only to a CTC model, and log-mel features only "
                         "to a step model",
                         path);
    }
    return WEFT_OK;
}

/* The key's value, or else what the model's file says. `config` may be NULL. */
static weft_status copy_choice(const weft_options *options, const json_t *config, const char *key,
                               const char **choice)
{
    const char *text = weft_options_text(options, key, 0);
    if (text == NULL) {
        text = json_string_value(json_object_get(config, key));
    }
    *choice = text != NULL ? strdup(text) : NULL;
    return text != NULL && *choice == NULL ? out_of_memory() : WEFT_OK;
}

static weft_status read_choices(speech_model *speech, const weft_options *options,
                                const json_t *config)
{
    speech->choices.timestamps = weft_options_text(options, "timestamps", 0) != NULL
                                     ? weft_options_number(options, "timestamps", 0) != 0
                                     : json_is_true(json_object_get(config, "return_timestamps"));
    TRY(copy_choice(options, config, "language", &speech->choices.language));
    TRY(copy_choice(options, config, "task", &speech->choices.task));
    return speech_check_choices(speech, speech->choices);
}

static weft_status open_whisper(speech_model *speech, const weft_options *options)
{
    const char *path = weft_options_text(options, "speech_config", 0);
    json_t *config = NULL;
    if (path != NULL) {
        TRY(file_read_json(path, &config));
    }
    weft_status status = failing_in(path, whisper_tokens_read(config, &speech->whisper));
    if (status == WEFT_OK) {
        status = read_choices(speech, options, config);
    }
    json_decref(config);
    return status;
}

static weft_status load(speech_model *speech, const weft_options *options)
{
    speech->is_ctc = speech_is_ctc(options);
    speech->most_seconds = (size_t)weft_options_number(options, "max_audio_seconds", 0);
    const char *preprocessor = weft_options_text(options, "preprocessor", 0);
    if (preprocessor != NULL) {
        TRY(open_preprocessor(speech, preprocessor));
    }
    if (!speech->is_ctc) {
        return open_whisper(speech, options);
    }
    TRY(read_choices(speech, options, NULL));
    return ctc_encoder_open(&speech->ctc, options);
}

weft_status speech_refuse_key(const char *key)
{
    return weft_fail(WEFT_ERROR_CONFIG, "%s is for recordings, but this decoder takes text", key);
}

/* Whoever gives a translation model a language expects it to count. */
static weft_status check_no_speech_keys(const weft_options *options)
{
    for (const char *const *key = speech_keys; *key != NULL; key++) {
        if (weft_options_text(options, *key, 0) != NULL) {
            return speech_refuse_key(*key);
        }
    }
    return WEFT_OK;
}

weft_status speech_open(const weft_options *options, speech_model **speech)
{
    *speech = NULL;
    if (!speech_is_ctc(options) && weft_options_text(options, "preprocessor", 0) == NULL) {
        return check_no_speech_keys(options);
    }
    speech_model *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return out_of_memory();
    }
    weft_status status = load(opened, options);
    if (status != WEFT_OK) {
        speech_free(opened);
        return status;
    }
    *speech = opened;
    return WEFT_OK;
}

void speech_free(speech_model *speech)
{
    if (speech != NULL) {
        ctc_encoder_clear(&speech->ctc);
        whisper_tokens_clear(&speech->whisper);
        free((void *)speech->choices.language);
        free((void *)speech->choices.task);
        free(speech);
    }
}

bool speech_takes_audio(const speech_model *speech)
{
    return speech->preprocessor.kind != FEATURES_GIVEN;
}

const char *speech_ctc_path(const speech_model *speech)
{
    return speech != NULL ? speech->ctc.path : NULL;
}
