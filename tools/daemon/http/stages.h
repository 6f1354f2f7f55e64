/* A request from its headers to its line in the log, as libmicrohttpd's two callbacks. */
#ifndef TOOLS_DAEMON_HTTP_STAGES_H
#define TOOLS_DAEMON_HTTP_STAGES_H

#include <microhttpd.h>

/* Is called for the headers, for each piece of the body, and then with none. */
enum MHD_Result stage_advance(void *owner, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **context);

void stage_complete(void *user, struct MHD_Connection *connection, void **context,
                    enum MHD_RequestTerminationCode ending);

#endif
