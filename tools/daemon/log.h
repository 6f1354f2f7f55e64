/* Standard error. Whatever a message quotes, it takes one line. */
#ifndef TOOLS_DAEMON_LOG_H
#define TOOLS_DAEMON_LOG_H

#include <weft/weft.h>

/* Also takes over the library's messages, up to `level`. */
void log_start(weft_log_level level);

void log_line(const char *format, ...) WEFT_PRINTF(1, 2);

/* `error` may be NULL. */
void log_request(const char *client, unsigned code, double seconds, const char *method,
                 const char *path, const char *error);

#endif
