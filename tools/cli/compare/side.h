/* One of the two things that are compared. Its session is open only while it runs. */
#ifndef TOOLS_CLI_COMPARE_SIDE_H
#define TOOLS_CLI_COMPARE_SIDE_H

#include "tools/cli/compare/non_finite.h"
#include "tools/cli/job.h"

/* A session's inputs or outputs, which outlast it. */
typedef struct named_values {
    size_t count;
    char **names;
    weft_value **values; /* NULL where one is absent */
} named_values;

/* Retains `values`. Free a zeroed list after this, whether or not it succeeds. */
weft_status named_values_keep(named_values *kept, const weft_port *const *ports,
                              weft_value *const *values, size_t count);
void named_values_free(named_values *kept);

/* NULL if there is no such name. */
weft_value *const *named_value(const named_values *list, const char *name);

typedef struct side {
    const char *model; /* NULL for the one that the options name */
    weft_options *options;
    const named_values *inputs;
    bool converts_inputs; /* to the floating type that its model declares */

    json_t *providers; /* the names of those in use */
    named_values outputs;
    trace steps;
    const traced *culprit; /* the value in it that is first to go non-finite, or NULL */
} side;

/* Called for each output of each node that runs. A failure ends the run. */
typedef weft_status watcher(void *user, const weft_event *event, size_t index);

/* Runs a job that is open on the side's inputs, and keeps its outputs and providers. */
weft_status side_finish_job(side *self, job *work);

/* Runs as the options say, and keeps the same. */
weft_status side_run(side *self);

/* Runs with no nodes fused, unless the options insist, and keeps nothing. */
weft_status side_watch(const side *self, watcher *watch, void *user);

void side_free(side *self);

#endif
