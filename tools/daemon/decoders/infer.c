/* A decoder's answer to /infer, for clients that have no call for /generate. */
#include <stdlib.h>
#include <string.h>

#include "tools/daemon/decoders/job.h"
#include "tools/daemon/protocol/inference.h"

typedef struct decoding {
    decode_job job;
    inference call;
} decoding;

static void clear_decoding(decode_job *job)
{
    inference_free(&((decoding *)job)->call);
}

static weft_status check_names(const served_decoder *served, inference *call)
{
    const char *input = decoder_input_name(served);
    if (call->input_count != 1 || strcmp(call->inputs[0].name, input) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "this model has one input, \"%s\"", input);
    }
    if (call->output_count == 0) {
        TRY(inference_add_output(call, TEXT_OUTPUT));
    }
    if (call->output_count != 1 || strcmp(call->outputs[0].name, TEXT_OUTPUT) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "this model has one output, \"" TEXT_OUTPUT "\"");
    }
    return WEFT_OK;
}

static weft_status set_inputs(decode_job *job, weft_input_kind takes, const named_tensor *input)
{
    if (takes == WEFT_TAKES_FEATURES) {
        TRY(job_prepare(job, 1));
        job->tasks[0].asked.features = input->value;
        return WEFT_OK;
    }
    if (weft_value_type(input->value) != WEFT_STRING) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "input \"%s\" must be BYTES", input->name);
    }
    const weft_string *items = weft_value_data(input->value);
    TRY(job_prepare(job, weft_value_count(input->value)));
    for (size_t i = 0; i < job->count; i++) {
        if (takes == WEFT_TAKES_TEXT) {
            TRY(job_set_text(job, i, items[i]));
        } else {
            job->tasks[i].asked.audio = items[i].length > 0 ? items[i].bytes : "";
            job->tasks[i].asked.audio_size = items[i].length;
        }
    }
    return WEFT_OK;
}

/* It has the shape of the strings that came, and a further axis for an n_best above 1. */
static weft_status make_output(const decode_job *job, const weft_value *input, weft_value **output)
{
    size_t each = job->n_best;
    bool has_strings = weft_value_type(input) == WEFT_STRING;
    size_t rank = has_strings ? weft_value_rank(input) : 1;
    int64_t dims[WEFT_MAX_RANK + 1];
    for (size_t i = 0; i < rank; i++) {
        dims[i] = has_strings ? weft_value_dims(input)[i] : 1;
    }
    dims[rank] = (int64_t)each;

    weft_string *texts = calloc(job->count * each + 1, sizeof *texts);
    if (texts == NULL) {
        return out_of_memory();
    }
    for (size_t i = 0; i < job->count * each; i++) {
        const char *text = job_hypothesis(job, i / each, i % each)->text;
        texts[i] = (weft_string){text, strlen(text)};
    }
    weft_status status = weft_value_create(WEFT_STRING, rank + (each > 1), dims, texts, output);
    free(texts);
    return status;
}

weft_status decoder_infer(model *served, exchange *request)
{
    static const char *const of_protocol[] = {"binary_data_output", "timeout", "priority", NULL};
    const served_decoder *decoder = (const served_decoder *)served;
    decoding *self = job_create(request, sizeof *self, clear_decoding);
    if (self == NULL) {
        return out_of_memory();
    }
    inference *call = &self->call;
    TRY(inference_read(request, call));
    TRY(check_names(decoder, call));
    TRY(parameters_read(&self->job.search, call->parameters, of_protocol));
    TRY(set_inputs(&self->job, decoder->takes, &call->inputs[0]));
    TRY(job_run(&self->job));
    TRY(make_output(&self->job, call->inputs[0].value, &call->outputs[0].value));
    return inference_reply(request, call);
}
