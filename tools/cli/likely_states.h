/* Guessing which outputs of a model are meant to feed its inputs at the next step. */
#ifndef TOOLS_CLI_LIKELY_STATES_H
#define TOOLS_CLI_LIKELY_STATES_H

#include "tools/cli/cli.h"

/* For each input, the output that likely feeds it, or NULL. The caller frees the array. */
weft_status find_likely_states(const weft_report *report, const weft_port ***feeders);

#endif
