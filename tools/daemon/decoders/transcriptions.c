/* OpenAI's /v1/audio/transcriptions and /v1/audio/translations. */
#include <stdlib.h>
#include <string.h>

#include "tools/common/subtitles.h"
#include "tools/common/text.h"
#include "tools/daemon/decoders/form.h"
#include "tools/daemon/decoders/handlers.h"
#include "tools/daemon/decoders/job.h"
#include "tools/daemon/decoders/openai.h"
#include "tools/daemon/http/reply.h"

#define TYPE_TEXT "text/plain; charset=utf-8"

typedef struct transcription {
    decode_job job;
    form given;
    const char *task;
} transcription;

static void clear_transcription(decode_job *job)
{
    free(((transcription *)job)->given.values);
}

/* ---- The formats ---- */

/* Whisper begins its text with a space. */
static const char *text_of(const decode_job *job)
{
    const char *text = job_hypothesis(job, 0, 0)->text;
    return text + strspn(text, BLANKS);
}

static weft_status dump(draft *answer, json_t *value)
{
    bool is_written = value != NULL &&
                      json_dumpf(value, answer->stream, JSON_COMPACT | JSON_REAL_PRECISION(9)) == 0;
    json_decref(value);
    return is_written ? WEFT_OK : out_of_memory();
}

static weft_status answer_json(draft *answer, const void *job)
{
    return dump(answer, json_pack("{so}", "text", text_to_json(text_of(job))));
}

static weft_status answer_verbose_json(draft *answer, const void *user)
{
    const transcription *self = user;
    const weft_result *result = self->job.tasks[0].result;
    const weft_hypothesis *best = job_hypothesis(&self->job, 0, 0);
    json_t *segments = json_array();
    for (size_t i = 0; i < best->segment_count; i++) {
        const weft_segment *segment = best->segments[i];
        append_or_drop(&segments,
                       json_pack("{sI sf sf so}", "id", (json_int_t)i, "start", segment->start,
                                 "end", segment->end, "text", text_to_json(segment->text)));
    }
    return dump(answer, json_pack("{ss so sf so so}", "task", self->task, "language",
                                  text_to_json(result->language), "duration", result->duration,
                                  "text", text_to_json(text_of(&self->job)), "segments", segments));
}

static weft_status answer_text(draft *answer, const void *job)
{
    (void)fprintf(answer->stream, "%s\n", text_of(job));
    return WEFT_OK;
}

static weft_status answer_srt(draft *answer, const void *job)
{
    print_srt(answer->stream, ((const decode_job *)job)->tasks[0].result);
    return WEFT_OK;
}

static weft_status answer_vtt(draft *answer, const void *job)
{
    print_vtt(answer->stream, ((const decode_job *)job)->tasks[0].result);
    return WEFT_OK;
}

typedef struct response_format {
    const char *name;
    const char *type;
    writer_fn *write;
    bool is_timed;
} response_format;

/* The first is the default. */
static const response_format formats[] = {
    {"json", TYPE_JSON, answer_json, false},
    {"text", TYPE_TEXT, answer_text, false},
    {"srt", TYPE_TEXT, answer_srt, true},
    {"vtt", "text/vtt; charset=utf-8", answer_vtt, true},
    {"verbose_json", TYPE_JSON, answer_verbose_json, true},
};

/* ---- The request ---- */

static weft_status find_format(const char *name, const response_format **format)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strcmp(formats[i].name, name) == 0) {
            *format = &formats[i];
            return WEFT_OK;
        }
    }
    return weft_fail(
        WEFT_ERROR_UNSUPPORTED,
        "response_format is \"%.40s\", but can be json, text, srt, vtt or verbose_json", name);
}

static bool is_named(const form_field *field, const char *name)
{
    return strcmp(field->name, name) == 0;
}

/* To OpenAI a temperature of 0 is the default, so it leaves the search as it is. */
static bool changes_nothing(const form_field *field)
{
    static const char *const defaults[][2] = {
        {"stream", "false"},
        {"chunking_strategy", "auto"},
        {"timestamp_granularities", "segment"},
        {"timestamp_granularities[]", "segment"},
    };
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++) {
        if (is_named(field, defaults[i][0]) && strcasecmp(field->value, defaults[i][1]) == 0) {
            return true;
        }
    }
    char *end = NULL;
    return field->size == 0 || is_named(field, "user") ||
           (is_named(field, "temperature") && strtod(field->value, &end) == 0 && *end == '\0');
}

static weft_status read_field(transcription *self, const form_field *field,
                              const response_format **format)
{
    if (form_find(&self->given, field->name) != field && !changes_nothing(field) &&
        strstr(field->name, "[]") == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s is given twice", field->name);
    }
    if (!is_named(field, "file") && strlen(field->value) != field->size) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "\"%s\" has a NUL character; a recording goes in \"file\"", field->name);
    }
    if (is_named(field, "file") || is_named(field, "model") || changes_nothing(field)) {
        return WEFT_OK;
    }
    if (is_named(field, "response_format")) {
        return find_format(field->value, format);
    }
    if (strstr(field->name, "timestamp_granularities") == field->name) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "timestamp_granularities has \"%.40s\", but can only be segment",
                         field->value);
    }
    if (is_named(field, "task") || is_named(field, "timestamps")) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s follows from the route and response_format",
                         field->name);
    }
    return parameters_set_text(&self->job.search, field->name, field->value);
}

static weft_status transcribe(exchange *request, const char *task_name)
{
    transcription *self = job_create(request, sizeof *self, clear_transcription);
    if (self == NULL) {
        return out_of_memory();
    }
    self->task = task_name;
    TRY(form_read(request, &self->given));
    body_free(&request->body);
    const form_field *name = form_find(&self->given, "model");
    const form_field *file = form_find(&self->given, "file");
    TRY(openai_admit(request, name != NULL ? name->value : NULL, WEFT_TAKES_AUDIO));
    if (file == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "\"file\" is missing");
    }
    const response_format *format = formats;
    for (size_t i = 0; i < self->given.count; i++) {
        TRY(read_field(self, &self->given.fields[i], &format));
    }
    TRY(parameters_set_text(&self->job.search, "task", task_name));
    TRY(parameters_set_text(&self->job.search, "timestamps", format->is_timed ? "true" : ""));

    TRY(job_prepare(&self->job, 1));
    self->job.tasks[0].asked.audio = file->value;
    self->job.tasks[0].asked.audio_size = file->size;
    TRY(job_run(&self->job));
    return reply_written(request, format->type, format->write, self);
}

weft_status serve_transcriptions(exchange *request)
{
    return transcribe(request, "transcribe");
}

weft_status serve_translations(exchange *request)
{
    return transcribe(request, "translate");
}
