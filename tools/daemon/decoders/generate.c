/* Triton's generate extension: /generate and /generate_stream. */
#include "tools/common/text.h"
#include "tools/daemon/decoders/handlers.h"
#include "tools/daemon/decoders/job.h"
#include "tools/daemon/http/reply.h"
#include "tools/daemon/protocol/json_body.h"

typedef struct generation {
    decode_job job;
    json_t *body;
    json_t *id; /* or NULL */
    bool has_spoken;
} generation;

static void clear_generation(decode_job *job)
{
    json_decref(((generation *)job)->body);
}

/* The route says whether to stream, whatever the parameter does. */
static weft_status read_generation(exchange *request)
{
    static const char *const beside[] = {"id", TEXT_INPUT, "parameters", "stream", NULL};
    static const char *const within[] = {"stream", NULL};
    TRY(check_takes(request, WEFT_TAKES_TEXT));
    generation *self = job_create(request, sizeof *self, clear_generation);
    if (self == NULL) {
        return out_of_memory();
    }
    json_t *text = NULL;
    json_t *nested = NULL;
    TRY(parse_object(request, request->body.bytes, request->body.size, &self->body));
    TRY(optional_field(self->body, "id", JSON_STRING, &self->id));
    TRY(required_field(self->body, TEXT_INPUT, JSON_STRING, &text));
    TRY(optional_field(self->body, "parameters", JSON_OBJECT, &nested));
    TRY(parameters_read(&self->job.search, self->body, beside));
    TRY(parameters_read(&self->job.search, nested, within));
    TRY(job_prepare(&self->job, 1));
    return job_set_text(&self->job, 0,
                        (weft_string){json_string_value(text), json_string_length(text)});
}

/* Takes over `output`. */
static json_t *answer_with(const generation *self, json_t *output)
{
    return json_pack("{sO* ss ss so}", "id", self->id, "model_name",
                     self->job.request->listed->name, "model_version", MODEL_VERSION, TEXT_OUTPUT,
                     output);
}

/* As in Triton, several strings make an array. */
static json_t *whole_output(const decode_job *job)
{
    if (job->n_best == 1) {
        return text_to_json(job_hypothesis(job, 0, 0)->text);
    }
    json_t *texts = json_array();
    for (size_t rank = 0; rank < job->n_best; rank++) {
        append_or_drop(&texts, text_to_json(job_hypothesis(job, 0, rank)->text));
    }
    return texts;
}

weft_status serve_generate(exchange *request)
{
    TRY(read_generation(request));
    generation *self = request->work;
    TRY(job_run(&self->job));
    return reply_json(request, answer_with(self, whole_output(&self->job)));
}

/* An empty output still gets one event. */
static weft_status next_event(exchange *request, json_t **event)
{
    generation *self = request->work;
    size_t input = 0;
    json_t *text = NULL;
    TRY(job_next_text(&self->job, &input, &text));
    if (text == NULL && self->has_spoken) {
        return WEFT_OK;
    }
    self->has_spoken = true;
    *event = answer_with(self, text != NULL ? text : json_string(""));
    return *event != NULL ? WEFT_OK : out_of_memory();
}

weft_status serve_generate_stream(exchange *request)
{
    TRY(read_generation(request));
    decode_job *job = request->work;
    if (job->n_best > 1 && parameters_text(&job->search, "n_best") != NULL) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "n_best above 1 needs /generate, since a stream has only the best");
    }
    TRY(job_stream(job));
    return reply_events(request, next_event);
}
