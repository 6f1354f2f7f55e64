#include "decoder/speech/ctc_encoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "decoder/speech/given_features.h"
#include "decoder/status.h"
#include "decoder/step/reals.h"

static bool is_length_or_mask(const weft_port *port)
{
    bool is_integer = port->type == WEFT_INT32 || port->type == WEFT_INT64;
    return !port->is_sequence && port->rank <= 2 &&
           (is_integer || (port->type == WEFT_BOOL && port->rank == 2));
}

static weft_status find_data(ctc_encoder *encoder, const weft_signature *signature)
{
    for (size_t i = 0; i < signature->input_count; i++) {
        const weft_port *port = signature->inputs[i];
        if (port->has_default || is_length_or_mask(port)) {
            continue;
        }
        bool has_frames = port->rank < 0 || port->rank == 2 || port->rank == 3;
        if (encoder->data != NULL || !is_real(port->type) || !has_frames) {
            return weft_fail(
                WEFT_ERROR_CONFIG,
                "nothing can be given to the input \"%s\"; a CTC model takes one "
                "floating-point input of rank 2 or 3, and lengths or masks of integers",
                port->name);
        }
        encoder->data = port;
    }
    if (encoder->data == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "it has no floating-point input for samples or features");
    }
    return WEFT_OK;
}

/* The output called "logits", or else the first that can be them. */
static weft_status find_logits(ctc_encoder *encoder, const weft_signature *signature)
{
    bool found = false;
    for (size_t i = 0; i < signature->output_count; i++) {
        const weft_port *port = signature->outputs[i];
        bool fits = is_real(port->type) && !port->is_sequence && !port->is_optional &&
                    (port->rank < 0 || port->rank >= 2);
        if (fits && (!found || strcmp(port->name, "logits") == 0)) {
            encoder->logits = i;
            found = true;
        }
    }
    return found ? WEFT_OK
                 : weft_fail(WEFT_ERROR_CONFIG, "it has no floating-point output for logits");
}

weft_status ctc_encoder_open(ctc_encoder *encoder, const weft_options *options)
{
    const char *key = weft_options_text(options, "encoder", 0) != NULL ? "encoder" : "model";
    const char *path = weft_options_text(options, key, 0);
    if (path == NULL || weft_options_text(options, key, 1) != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "blank_id makes this a CTC decoder, whose encoder key names one model");
    }
    encoder->blank = (size_t)weft_options_number(options, "blank_id", 0);
    encoder->chunk_seconds = (size_t)weft_options_number(options, "chunk_seconds", 0);
    encoder->path = strdup(path);
    if (encoder->path == NULL) {
        return out_of_memory();
    }
    TRY(weft_session_open(path, options, &encoder->runner.session));
    const weft_signature *signature = weft_session_signature(encoder->runner.session);
    TRY(failing_in(path, find_data(encoder, signature)));
    return failing_in(path, find_logits(encoder, signature));
}

void ctc_encoder_clear(ctc_encoder *encoder)
{
    runner_clear(&encoder->runner);
    free(encoder->path);
}

/* Time comes first only if the second axis is declared as 1, or is named for the batch. */
static size_t batch_axis(const weft_port *port)
{
    if (port->rank != 3 || port->dims[0] == 1) {
        return 0;
    }
    const char *name = port->dim_names[1];
    return port->dims[1] == 1 || (name != NULL && strcasestr(name, "batch") != NULL);
}

/* Time is last in a waveform, and in features whose declared width is on the axis before. */
static int64_t count_frames(const ctc_encoder *encoder, const weft_value *data, bool is_waveform)
{
    const weft_port *port = encoder->data;
    const int64_t last = weft_value_dims(data)[weft_value_rank(data) - 1];
    bool is_last = is_waveform || (port->rank == 3 && port->dims[1] > 1 && port->dims[2] < 0);
    return is_last ? last : (int64_t)weft_value_count(data) / last;
}

/* A mask of ones if the port has rank 2, and otherwise the length. */
static weft_status describe_frames(const weft_port *port, int64_t frames, weft_value **value)
{
    if (frames > INT32_MAX) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%" PRId64 " frames are too many", frames);
    }
    const int64_t dims[] = {1, frames};
    const int64_t number = port->rank == 2 ? 1 : frames;
    TRY(weft_value_create(port->type, port->rank < 0 ? 1 : (size_t)port->rank, dims, NULL, value));
    void *data = weft_value_data(*value);
    for (size_t i = 0, count = weft_value_count(*value); i < count; i++) {
        if (port->type == WEFT_INT64) {
            ((int64_t *)data)[i] = number;
        } else if (port->type == WEFT_INT32) {
            ((int32_t *)data)[i] = (int32_t)number;
        } else {
            ((uint8_t *)data)[i] = 1;
        }
    }
    return WEFT_OK;
}

static weft_status make_inputs(const ctc_encoder *encoder, const weft_value *features,
                               bool is_waveform, weft_value **inputs)
{
    const weft_signature *signature = weft_session_signature(encoder->runner.session);
    const int64_t frames = count_frames(encoder, features, is_waveform);
    for (size_t i = 0; i < signature->input_count; i++) {
        const weft_port *port = signature->inputs[i];
        if (port == encoder->data) {
            size_t rank = port->rank >= 0 ? (size_t)port->rank : is_waveform ? 2 : 3;
            TRY(features_view(features, rank, batch_axis(port), &inputs[i]));
            TRY(reals_convert(&inputs[i], port->type));
        } else if (!port->has_default) {
            TRY(describe_frames(port, frames, &inputs[i]));
        }
    }
    return WEFT_OK;
}

static weft_status check_logits(const ctc_encoder *encoder, const weft_value *logits)
{
    const size_t rank = weft_value_rank(logits);
    const int64_t *dims = weft_value_dims(logits);
    if (rank < 2 || rank > 3 || (rank == 3 && dims[0] != 1 && dims[1] != 1)) {
        return weft_fail(WEFT_ERROR_MODEL, "the logits are not one row of classes for each frame");
    }
    if ((size_t)dims[rank - 1] <= encoder->blank) {
        return weft_fail(WEFT_ERROR_CONFIG, "blank_id is %zu, but there are %" PRId64 " classes",
                         encoder->blank, dims[rank - 1]);
    }
    return WEFT_OK;
}

weft_status ctc_encode(ctc_encoder *encoder, const weft_value *features, bool is_waveform,
                       search_poll poll, weft_value **logits)
{
    const weft_signature *signature = weft_session_signature(encoder->runner.session);
    const size_t count = signature->input_count + signature->output_count;
    weft_value **values = calloc(count, sizeof *values);
    if (values == NULL) {
        return out_of_memory();
    }
    weft_value **outputs = values + signature->input_count;
    weft_status status = make_inputs(encoder, features, is_waveform, values);
    if (status == WEFT_OK) {
        status = runner_run(&encoder->runner, poll, values, outputs);
    }
    if (status == WEFT_OK) {
        status = failing_in(encoder->path, check_logits(encoder, outputs[encoder->logits]));
    }
    if (status == WEFT_OK) {
        status = reals_convert(&outputs[encoder->logits], WEFT_FLOAT32);
    }
    if (status == WEFT_OK) {
        *logits = weft_value_retain(outputs[encoder->logits]);
    }
    for (size_t i = 0; i < count; i++) {
        weft_value_release(values[i]);
    }
    free(values);
    return status;
}
