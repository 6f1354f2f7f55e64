/* Whether a value is close enough to the one that was expected. */
#ifndef TOOLS_CLI_CLOSENESS_H
#define TOOLS_CLI_CLOSENESS_H

#include "tools/cli/cli.h"

/* A float may differ by absolute + relative * |expected|. */
typedef struct tolerance {
    double relative;
    double absolute;
} tolerance;

/*
 * Fails, with the first difference, unless types and shapes are the same and all elements close.
 * Integers, booleans, strings and infinities must be equal, and NaN equals NaN. Either value may be
 * a sequence, or NULL for an absent one.
 */
weft_status check_close(const weft_value *found, const weft_value *expected, tolerance allowed);

/* The same for a model's output, which the message names. */
weft_status check_output_close(const weft_port *port, const weft_value *found,
                               const weft_value *expected, tolerance allowed);

#endif
