/* A session with a value for each of its inputs and outputs: what run, verify and bench work on. */
#ifndef TOOLS_CLI_JOB_H
#define TOOLS_CLI_JOB_H

#include "tools/cli/cli.h"

#define JOB_INPUT_FLAG                                                                             \
    {                                                                                              \
        "input", "NAME=FILE", "feed a .npy or .pb file to an input; may be repeated", NULL         \
    }

typedef struct job {
    weft_session *session;
    weft_run *run;
    weft_stream *stream; /* NULL unless it has been streamed */
    const weft_signature *signature;
    weft_value **inputs; /* NULL where none is given */
    weft_value **outputs;
} job;

/* Close a zeroed job after either of these, whether or not it succeeds. */
weft_status job_open(const char *model, const weft_options *options, job *work);

/* Opens the model that the command line names, and reads the files of its --input flags. */
weft_status job_open_with_inputs(cli_arguments *arguments, job *work);

/* The second half of that, for a job that is open. */
weft_status job_read_inputs(cli_arguments *arguments, job *work);

/* Runs the model, in place of the outputs of the last run. */
weft_status job_execute(job *work);

/* Leaves each NULL. So may `values` be. */
void release_values(weft_value **values, size_t count);

/* Releases the inputs and outputs. */
void job_clear(job *work);
void job_close(job *work);

#endif
