/* weft providers --check */
#ifndef TOOLS_CLI_CHECK_CHECK_H
#define TOOLS_CLI_CHECK_CHECK_H

#include "tools/cli/cli.h"

/* This process never loads the provider, so it outlives any fault in it. */
weft_status check_provider(cli_arguments *arguments, const char *provider);

#endif
