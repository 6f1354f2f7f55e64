/* A line of progress on standard error that is rewritten in place, and only on a terminal. */
#ifndef TOOLS_CLI_STATUS_LINE_H
#define TOOLS_CLI_STATUS_LINE_H

#include "tools/cli/cli.h"

/* Start from a zeroed one. */
typedef struct status_line {
    int width; /* of what is shown */
} status_line;

/* As "weft: line 17 of 90, 18%". A `total` of 0 and a negative `part` are not known. */
void status_line_show(status_line *status, const char *what, size_t number, size_t total,
                      double part);

/* Call it before anything else is written. */
void status_line_hide(status_line *status);

#endif
