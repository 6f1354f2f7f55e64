/* What `weft edit bundle` shares with `weft decode`. */
#ifndef TOOLS_CLI_DECODE_H
#define TOOLS_CLI_DECODE_H

#include "tools/cli/cli.h"

/*
 * The options of the decoder at `model`, or of --decoder's section if that is NULL, with the flags
 * applied. The caller frees `*options`, also after a failure.
 */
weft_status cli_decoder_options(cli_arguments *arguments, const char *model,
                                weft_options **options);

#endif
