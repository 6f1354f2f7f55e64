/* Which axis of each input and output is time: as --time-axis says, or else as the shapes do. */
#ifndef TOOLS_CLI_TIME_AXES_H
#define TOOLS_CLI_TIME_AXES_H

#include "tools/cli/job.h"
#include "tools/cli/pieces.h"

enum {
    NO_AXIS = -1
};

/* How a job's inputs are cut. */
typedef struct timeline {
    seam *seams;    /* by input; NO_AXIS for one that every chunk gets whole */
    size_t leader;  /* the first input that is cut, unless there is only one chunk */
    int64_t length; /* of each that is */
    int64_t chunk;
    size_t chunk_count; /* at least 1 */
    int64_t trial; /* if the chunks are all as long, another length that the inputs have; or 0 */
} timeline;

/* Plans the cuts of the inputs that the job has. The caller sets `chunk`, and frees `seams`. */
weft_status timeline_plan(cli_arguments *arguments, const job *work, timeline *plan);

/* The length of the index-th chunk. */
int64_t timeline_chunk(const timeline *plan, size_t index);

/*
 * Where an output's pieces join. They have passed check_pieces(), and after them comes what a chunk
 * of the trial's length gave, or NULL.
 */
weft_status find_output_seam(cli_arguments *arguments, const job *work, const timeline *plan,
                             size_t output, weft_value *const *pieces, seam *along);

#endif
