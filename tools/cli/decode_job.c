#include "tools/cli/decode_job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BETWEEN_IDS " \t\r\n,[]"

weft_status parse_ids(const char *text, const int64_t **ids, size_t *count)
{
    int64_t *found = calloc(strlen(text) / 2 + 1, sizeof *found);
    *ids = found;
    *count = 0;
    if (found == NULL) {
        return out_of_memory();
    }
    for (text += strspn(text, BETWEEN_IDS); *text != '\0'; text += strspn(text, BETWEEN_IDS)) {
        size_t length = strcspn(text, BETWEEN_IDS);
        errno = 0;
        found[(*count)++] = strtoll(text, NULL, 10);
        if (strspn(text, "0123456789") != length || errno != 0) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "\"%.*s\" is not a token id", (int)length, text);
        }
        text += length;
    }
    return WEFT_OK;
}

weft_status show_result(decode_job *job, const weft_result *result, size_t number, const char *file)
{
    status_line_hide(&job->status);
    job->shown.result = result;
    job->shown.number = number;
    if (file != NULL) {
        staged_files staged = {0};
        return staged_files_finish(
            &staged, staged_files_add(&staged, file, job->format->write, &job->shown));
    }
    /* A program at the other end of a pipe may be waiting for it. */
    TRY(job->format->write(&job->shown, stdout));
    return cli_flush();
}

static void end_line(decode_job *job)
{
    if (job->is_within_line) {
        (void)putchar('\n');
        (void)fflush(stdout);
    }
    job->is_within_line = false;
}

typedef struct lone_input {
    decode_job *job;
    size_t number;
    bool has_streamed;
    double progress;
    double progress_shown;
} lone_input;

static int on_token(void *user, const weft_token *token)
{
    lone_input *input = user;
    decode_job *job = input->job;
    input->progress = token->progress;
    if (!job->may_stream || token->text[0] == '\0') {
        return 0;
    }
    status_line_hide(&job->status);
    write_styled(stdout, token->text, job->shown.style);
    job->is_within_line = true;
    input->has_streamed = true;
    return fflush(stdout);
}

/* Streamed text and the status share a terminal, so the status waits until a model runs again. */
static int on_poll(void *user)
{
    lone_input *input = user;
    decode_job *job = input->job;
    if (input->progress > input->progress_shown && isatty(STDERR_FILENO)) {
        input->progress_shown = input->progress;
        end_line(job);
        status_line_show(&job->status, job->unit, input->number, job->total, input->progress);
    }
    return 0;
}

weft_status decode_alone(decode_job *job, weft_request request, size_t number, const char *file)
{
    lone_input input = {.job = job, .number = number};
    if (job->may_stream || request.audio_path != NULL || request.features != NULL) {
        request.on_token = on_token;
        request.token_user = &input;
        request.poll = on_poll;
        request.poll_user = &input;
    }
    weft_result *result = NULL;
    weft_status status = weft_decoder_run(job->decoder, &request, &result);
    status_line_hide(&job->status);
    end_line(job);
    if (status == WEFT_OK && !input.has_streamed) {
        status = show_result(job, result, number, file);
    }
    weft_result_free(result);
    return status;
}
