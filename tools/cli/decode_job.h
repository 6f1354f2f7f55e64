/* `weft decode` at work, once its flags are read. */
#ifndef TOOLS_CLI_DECODE_JOB_H
#define TOOLS_CLI_DECODE_JOB_H

#include "tools/cli/decode_formats.h"
#include "tools/cli/status_line.h"

typedef struct decode_job {
    weft_decoder *decoder;
    weft_request common; /* what all requests share */
    size_t batch_size;
    bool takes_ids;      /* in place of text */
    bool takes_features; /* in place of audio */

    const result_format *format;
    shown_result shown;
    const char *folder; /* for a file for each recording; NULL for standard output */
    bool may_stream;    /* a lone input's tokens are printed as they come */

    const char *unit; /* what an input is called, such as "line" */
    size_t total;     /* 0 if that is not known */
    status_line status;
    bool is_within_line; /* streamed text has been printed since the last line break */
} decode_job;

/* Decodes the operands or, if there are none, the lines of standard input. */
weft_status decode_texts(decode_job *job, const cli_arguments *arguments);

/* `paths` has `job->total` items. */
weft_status decode_recordings(decode_job *job, const char *const *paths);

/* ---- What both are made of ---- */

/* Runs the input with this number alone, and shows its result. `file` is NULL for the output. */
weft_status decode_alone(decode_job *job, weft_request request, size_t number, const char *file);

weft_status show_result(decode_job *job, const weft_result *result, size_t number,
                        const char *file);

/* Reads ids with blanks or commas between, and perhaps brackets around. The caller frees `*ids`. */
weft_status parse_ids(const char *text, const int64_t **ids, size_t *count);

#endif
