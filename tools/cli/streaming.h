/* Running a job through a stream, whole or in chunks. */
#ifndef TOOLS_CLI_STREAMING_H
#define TOOLS_CLI_STREAMING_H

#include "tools/cli/job.h"

/*
 * In place of job_execute(), as --time-axis and --load-state say. A `chunk` of 0 feeds the inputs
 * whole. An input that is a state gives its start, and such an output is its end.
 */
weft_status job_stream(cli_arguments *arguments, job *work, int64_t chunk);

/* A file_writer for a weft_stream. */
weft_status write_saved_state(const void *content, FILE *file);

#endif
