/* Where the time of a run goes. */
#ifndef TOOLS_CLI_PROFILE_H
#define TOOLS_CLI_PROFILE_H

#include "tools/cli/job.h"

typedef struct operator_time {
    const char *op;
    const char *provider;
    size_t calls;
    int64_t nanoseconds; /* without the bodies of If and Loop, which count for themselves */
} operator_time;

/* A zeroed profile is empty. Its strings belong to the session. */
typedef struct profile {
    size_t runs;
    int64_t nanoseconds;
    operator_time *operators; /* summed over the runs, the slowest first */
    size_t operator_count;
    weft_event *events; /* of the last run */
    size_t event_count;
    size_t event_capacity;
    bool out_of_memory;
} profile;

/* Runs the job once, and adds the times of its nodes. */
weft_status profile_run(profile *times, job *work);

/* Writes the last run in Chrome's trace format. A file_writer for a profile. */
weft_status profile_write_trace(const void *content, FILE *stream);
void profile_free(profile *times);

#endif
