/* `weft decode` on text: inputs that are there at the same time run as a batch. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/decode_job.h"
#include "tools/cli/line_reader.h"

/* The decoder puts inputs of like length together, so it is given several batches to pick from. */
#define BATCHES_AT_ONCE 4

typedef struct text_batch {
    decode_job *job;
    size_t done; /* the inputs before these */
    size_t count;
    weft_request *requests; /* each owns its text or its ids */
    const weft_request **listed;
    weft_result **results;
} text_batch;

/* The first results should come soon. */
static bool is_full(const text_batch *batch)
{
    size_t size = batch->job->batch_size;
    return batch->count == (batch->done == 0 || size == 1 ? size : BATCHES_AT_ONCE * size);
}

static weft_status in_input(const text_batch *batch, size_t index, weft_status status)
{
    if (status == WEFT_OK) {
        return WEFT_OK;
    }
    return weft_fail(status, "%s %zu: %s", batch->job->unit, batch->done + index + 1,
                     weft_last_error());
}

static void clear_request(weft_request *request)
{
    free((void *)request->text);
    free((void *)request->ids);
}

static weft_status fill_request(const decode_job *job, weft_string input, weft_request *request)
{
    *request = job->common;
    char *text = strndup(input.bytes, input.length);
    if (text == NULL) {
        return out_of_memory();
    }
    if (job->takes_ids) {
        weft_status status = parse_ids(text, &request->ids, &request->id_count);
        free(text);
        return status;
    }
    request->text = text;
    return WEFT_OK;
}

/* A batch fails as a whole. Its inputs then run alone, to keep the results before the bad one. */
static weft_status run_requests(text_batch *batch)
{
    decode_job *job = batch->job;
    bool has_results =
        batch->count > 1 && weft_decoder_run_batch(job->decoder, batch->listed, batch->count,
                                                   batch->results) == WEFT_OK;
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < batch->count && status == WEFT_OK; i++) {
        size_t number = batch->done + i + 1;
        status = in_input(batch, i,
                          has_results ? show_result(job, batch->results[i], number, NULL)
                                      : decode_alone(job, batch->requests[i], number, NULL));
    }
    for (size_t i = 0; i < batch->count && has_results; i++) {
        weft_result_free(batch->results[i]);
    }
    return status;
}

static weft_status run_batch(text_batch *batch)
{
    weft_status status = run_requests(batch);
    for (size_t i = 0; i < batch->count; i++) {
        clear_request(&batch->requests[i]);
    }
    batch->done += batch->count;
    batch->count = 0;
    return status;
}

/* Fails with the last error, once the inputs before the one that it is about have their results. */
static weft_status fail_after_batch(text_batch *batch, weft_status status)
{
    char message[1024];
    (void)snprintf(message, sizeof message, "%s", weft_last_error());
    TRY(run_batch(batch));
    return weft_fail(status, "%s", message);
}

static weft_status add_input(text_batch *batch, weft_string input)
{
    if (memchr(input.bytes, '\0', input.length) != NULL) {
        return fail_after_batch(batch,
                                weft_fail(WEFT_ERROR_ARGUMENT,
                                          "line %zu has a zero byte; the input must be UTF-8 text",
                                          batch->done + batch->count + 1));
    }
    weft_request *request = &batch->requests[batch->count];
    weft_status status = in_input(batch, batch->count, fill_request(batch->job, input, request));
    if (status != WEFT_OK) {
        clear_request(request);
        return fail_after_batch(batch, status);
    }
    batch->listed[batch->count++] = request;
    return WEFT_OK;
}

static weft_status run_with_status(text_batch *batch, double part)
{
    decode_job *job = batch->job;
    if (!job->may_stream || batch->count > 1) {
        status_line_show(&job->status, job->unit, batch->done + 1, job->total, part);
    }
    return run_batch(batch);
}

static weft_status decode_lines(text_batch *batch, line_reader *reader)
{
    bool is_typed = isatty(STDIN_FILENO);
    if (is_typed) {
        (void)fputs("weft: reading one input a line; end with Ctrl-D\n", stderr);
    }
    for (;;) {
        double part = line_reader_part(reader);
        weft_string line = {0};
        do {
            TRY(line_reader_next(reader, batch->count == 0, &line));
            if (line.bytes != NULL) {
                TRY(add_input(batch, line));
            }
        } while (line.bytes != NULL && !is_full(batch));
        if (batch->count == 0) {
            return WEFT_OK;
        }
        TRY(is_typed ? run_batch(batch) : run_with_status(batch, part));
    }
}

static weft_status decode_operands(text_batch *batch, const cli_arguments *arguments)
{
    size_t total = batch->job->total;
    for (size_t i = 0; i < total; i++) {
        const char *text = cli_operand(arguments, i);
        TRY(add_input(batch, (weft_string){text, strlen(text)}));
        if (is_full(batch) || i + 1 == total) {
            TRY(total > 1 ? run_with_status(batch, -1) : run_batch(batch));
        }
    }
    return WEFT_OK;
}

weft_status decode_texts(decode_job *job, const cli_arguments *arguments)
{
    size_t most = BATCHES_AT_ONCE * job->batch_size;
    text_batch batch = {
        .job = job,
        .requests = calloc(most, sizeof *batch.requests),
        .listed = calloc(most, sizeof *batch.listed),
        .results = calloc(most, sizeof *batch.results),
    };
    line_reader reader = {0};
    weft_status status = WEFT_OK;
    job->unit = job->total > 0 ? "input" : "line";
    if (batch.requests == NULL || batch.listed == NULL || batch.results == NULL) {
        status = out_of_memory();
    } else {
        status =
            job->total > 0 ? decode_operands(&batch, arguments) : decode_lines(&batch, &reader);
        for (size_t i = 0; i < batch.count; i++) {
            clear_request(&batch.requests[i]);
        }
    }
    free(reader.bytes);
    free(batch.requests);
    free(batch.listed);
    free(batch.results);
    return status;
}
