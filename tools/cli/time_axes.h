/* Which axis of each input and output is time: as --time-axis says, or else as the shapes do. */
#ifndef TOOLS_CLI_TIME_AXES_H
#define TOOLS_CLI_TIME_AXES_H

#include "tools/cli/job.h"
#include "tools/cli/pieces.h"

/* How a job's inputs are cut. */
typedef struct timeline {
    int *axes;      /* by input; NO_AXIS for one that every chunk gets whole */
    size_t leader;  /* the first input that is cut, unless there is only one chunk */
    int64_t length; /* of each that is */
    int64_t chunk;
    size_t chunk_count; /* at least 1 */
} timeline;

/* Plans the cuts of the inputs that the job has. The caller sets `chunk`, and frees `axes`. */
weft_status timeline_plan(cli_arguments *arguments, const job *work, timeline *plan);

/* The length of the index-th chunk. */
int64_t timeline_chunk(const timeline *plan, size_t index);

/* The axis along which an output's pieces join, or NO_AXIS. They have passed check_pieces(). */
weft_status find_output_axis(cli_arguments *arguments, const job *work, const timeline *plan,
                             size_t output, weft_value *const *pieces, int *axis);

#endif
