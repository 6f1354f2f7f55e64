#include "tools/cli/status_line.h"

#include <unistd.h>

void status_line_show(status_line *status, const char *what, size_t number, size_t total,
                      double part)
{
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    status_line_hide(status);
    status->width = fprintf(stderr, "weft: %s %zu", what, number);
    if (total > 0) {
        status->width += fprintf(stderr, " of %zu", total);
    }
    if (part >= 0) {
        status->width += fprintf(stderr, ", %d%%", (int)(100 * part));
    }
    (void)fflush(stderr);
}

void status_line_hide(status_line *status)
{
    if (status->width > 0) {
        (void)fprintf(stderr, "\r%*s\r", status->width, "");
        (void)fflush(stderr);
    }
    status->width = 0;
}
