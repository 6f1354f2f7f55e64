/* Whether a session gives the same bits whatever it ran before, and whatever runs beside it. */
#ifndef TOOLS_CLI_CHECK_REPEAT_H
#define TOOLS_CLI_CHECK_REPEAT_H

#include "tools/cli/job.h"

/*
 * `first` has run once. Opens its model again, and runs that on other inputs, on those of `first`,
 * and then on both from several threads. A random model's outputs need only keep their shapes.
 */
weft_status check_repeats(const char *path, const weft_options *options, const job *first,
                          bool is_random);

#endif
