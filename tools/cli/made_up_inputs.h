/* Inputs for a benchmark or a comparison that was given none. */
#ifndef TOOLS_CLI_MADE_UP_INPUTS_H
#define TOOLS_CLI_MADE_UP_INPUTS_H

#include "tools/cli/job.h"

/* clang-format off */
#define MADE_UP_INPUT_FLAGS                                                                        \
    {"dim", "NAME=SIZE",                                                                           \
     "size of a named dimension of made-up inputs (default: 1); may be repeated", NULL},           \
    {"shape", "NAME=A,B,...", "whole shape of a made-up input; may be repeated", NULL}
/* clang-format on */

/*
 * Fills each input that has neither a value nor a default, as --dim and --shape say, and names it
 * on standard error. Free sizes are otherwise 1. Floats are the same noise at every call.
 */
weft_status make_up_inputs(cli_arguments *arguments, job *work);

#endif
