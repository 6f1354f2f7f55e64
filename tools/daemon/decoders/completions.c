/* OpenAI's /v1/completions. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/text.h"
#include "tools/daemon/decoders/handlers.h"
#include "tools/daemon/decoders/job.h"
#include "tools/daemon/decoders/openai.h"
#include "tools/daemon/http/reply.h"
#include "tools/daemon/protocol/json_body.h"

typedef struct completion {
    decode_job job;
    json_t *body;
    bool echoes;
    bool streams;
    bool streams_usage;
    char id[48];
    time_t created;

    /* How far a stream has got. */
    size_t echoed; /* prompts */
    size_t closed; /* choices */
} completion;

static void clear_completion(decode_job *job)
{
    json_decref(((completion *)job)->body);
}

/* ---- The request ---- */

/* Clients send their defaults, so what the search lacks is refused only if it would count. */
static weft_status refuse_foreign(const json_t *fields)
{
    static const char *const names[] = {"frequency_penalty", "presence_penalty", "logit_bias",
                                        "suffix", "logprobs"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const json_t *value = json_object_get(fields, names[i]);
        /* Even a logprobs of 0 asks for those of the chosen tokens. */
        bool counts = json_number_value(value) != 0 || json_object_size(value) > 0 ||
                      json_array_size(value) > 0 || json_string_length(value) > 0 ||
                      json_is_true(value) ||
                      (json_is_number(value) && strcmp(names[i], "logprobs") == 0);
        if (counts) {
            return weft_fail(WEFT_ERROR_UNSUPPORTED, "the parameter \"%s\" is not supported",
                             names[i]);
        }
    }
    return WEFT_OK;
}

static weft_status read_search(const json_t *fields, parameters *search)
{
    static const char *const others[] = {
        "model",      "prompt", "echo",   "stream",   "stream_options",    "n",
        "best_of",    "user",   "suffix", "logprobs", "frequency_penalty", "presence_penalty",
        "logit_bias", NULL,
    };
    json_t *count = NULL;
    json_t *best_of = NULL;
    TRY(refuse_foreign(fields));
    TRY(parameters_read(search, fields, others));
    TRY(optional_field(fields, "n", JSON_INTEGER, &count));
    TRY(optional_field(fields, "best_of", JSON_INTEGER, &best_of));
    if (json_integer_value(best_of) > 1 && !json_equal(best_of, count)) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED,
                         "the parameter \"best_of\" is supported only where it equals n");
    }
    TRY(parameters_set(search, "n_best", count));
    return parameters_text(search, "n_best") != NULL ? WEFT_OK
                                                     : parameters_set_text(search, "n_best", "1");
}

static weft_status refuse_prompt(void)
{
    return weft_fail(WEFT_ERROR_ARGUMENT,
                     "\"prompt\" must be a string, an array of token ids, or an array of either");
}

static weft_status set_prompt(completion *self, size_t input, const json_t *prompt)
{
    if (json_is_string(prompt)) {
        return job_set_text(&self->job, input,
                            (weft_string){json_string_value(prompt), json_string_length(prompt)});
    }
    if (!json_is_array(prompt)) {
        return refuse_prompt();
    }
    if (self->echoes) {
        return weft_fail(WEFT_ERROR_UNSUPPORTED, "echo needs a prompt of text, not of token ids");
    }
    weft_request *asked = &self->job.tasks[input].asked;
    int64_t *ids = calloc(json_array_size(prompt) + 1, sizeof *ids);
    asked->ids = ids;
    if (ids == NULL) {
        return out_of_memory();
    }
    for (; asked->id_count < json_array_size(prompt); asked->id_count++) {
        const json_t *id = json_array_get(prompt, asked->id_count);
        if (!json_is_integer(id)) {
            return refuse_prompt();
        }
        ids[asked->id_count] = json_integer_value(id);
    }
    return WEFT_OK;
}

static weft_status read_prompts(completion *self)
{
    const json_t *prompt = json_object_get(self->body, "prompt");
    const json_t *first = json_array_get(prompt, 0);
    bool is_many = first != NULL && !json_is_number(first);
    TRY(job_prepare(&self->job, is_many ? json_array_size(prompt) : 1));
    for (size_t i = 0; i < self->job.count; i++) {
        TRY(set_prompt(self, i, is_many ? json_array_get(prompt, i) : prompt));
    }
    return WEFT_OK;
}

static weft_status read_completion(completion *self, exchange *request)
{
    json_t *name = NULL;
    json_t *options = NULL;
    TRY(parse_object(request, request->body.bytes, request->body.size, &self->body));
    TRY(optional_field(self->body, "model", JSON_STRING, &name));
    TRY(openai_admit(request, json_string_value(name), WEFT_TAKES_TEXT));
    TRY(optional_flag(self->body, "echo", &self->echoes));
    TRY(optional_flag(self->body, "stream", &self->streams));
    TRY(optional_field(self->body, "stream_options", JSON_OBJECT, &options));
    TRY(optional_flag(options, "include_usage", &self->streams_usage));
    TRY(read_search(self->body, &self->job.search));
    return read_prompts(self);
}

static weft_status stamp(completion *self)
{
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) != 0) {
        return fail_errno("the completion's id", "get random bytes");
    }
    (void)snprintf(self->id, sizeof self->id, "cmpl-%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    self->created = time(NULL);
    return WEFT_OK;
}

/* ---- Parts of the answer, which take over the JSON that they are given ---- */

static size_t choice_count(const completion *self)
{
    return self->job.count * self->job.n_best;
}

static json_t *choice_with(size_t index, json_t *text, const char *finish_reason)
{
    return json_pack("{sI so sn ss?}", "index", (json_int_t)index, "text", text, "logprobs",
                     "finish_reason", finish_reason);
}

/* A stream has brought the best of each prompt's choices already. */
static json_t *finished_choice(const completion *self, size_t index)
{
    size_t input = index / self->job.n_best;
    size_t rank = index % self->job.n_best;
    const weft_hypothesis *found = job_hypothesis(&self->job, input, rank);
    bool is_sent = self->streams && rank == 0;
    char *text = NULL;
    if (asprintf(&text, "%s%s", self->echoes && !is_sent ? self->job.tasks[input].asked.text : "",
                 is_sent ? "" : found->text) < 0) {
        return NULL;
    }
    json_t *choice = choice_with(index, text_to_json(text),
                                 found->ending == WEFT_ENDED_BY_LENGTH ? "length" : "stop");
    free(text);
    return choice;
}

static json_t *usage_of(const decode_job *job)
{
    json_int_t given = 0;
    json_int_t generated = 0;
    for (size_t i = 0; i < job->count; i++) {
        given += (json_int_t)job->tasks[i].result->input_token_count;
        generated += (json_int_t)generated_count(job->tasks[i].result);
    }
    return json_pack("{sI sI sI}", "prompt_tokens", given, "completion_tokens", generated,
                     "total_tokens", given + generated);
}

static json_t *answer_with(const completion *self, json_t *choices, json_t *usage)
{
    return json_pack("{ss ss sI ss so so}", "id", self->id, "object", "text_completion", "created",
                     (json_int_t)self->created, "model", self->job.request->listed->name, "choices",
                     choices, "usage", usage);
}

/* ---- Answering ---- */

/* First come the prompts, then the text as it is generated, and last how each choice ended. */
static weft_status next_event(exchange *request, json_t **event)
{
    completion *self = request->work;
    size_t input = self->echoed;
    json_t *text = NULL;
    if (self->echoes && self->echoed < self->job.count) {
        text = text_to_json(self->job.tasks[self->echoed++].asked.text);
        TRY(text != NULL ? WEFT_OK : out_of_memory());
    } else {
        TRY(job_next_text(&self->job, &input, &text));
    }
    if (text != NULL || self->closed < choice_count(self)) {
        json_t *choice = text != NULL ? choice_with(input * self->job.n_best, text, NULL)
                                      : finished_choice(self, self->closed++);
        *event = answer_with(self, json_pack("[o]", choice), json_null());
    } else if (self->streams_usage) {
        self->streams_usage = false;
        *event = answer_with(self, json_array(), usage_of(&self->job));
    } else {
        return WEFT_OK;
    }
    return *event != NULL ? WEFT_OK : out_of_memory();
}

weft_status serve_completions(exchange *request)
{
    completion *self = job_create(request, sizeof *self, clear_completion);
    if (self == NULL) {
        return out_of_memory();
    }
    TRY(read_completion(self, request));
    TRY(stamp(self));
    if (self->streams) {
        TRY(job_stream(&self->job));
        return reply_events(request, next_event);
    }
    TRY(job_run(&self->job));
    json_t *choices = json_array();
    for (size_t i = 0; i < choice_count(self); i++) {
        append_or_drop(&choices, finished_choice(self, i));
    }
    return reply_json(request, answer_with(self, choices, usage_of(&self->job)));
}
