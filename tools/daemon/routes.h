/* Which handler a request goes to, and whether its client may have that. */
#ifndef TOOLS_DAEMON_ROUTES_H
#define TOOLS_DAEMON_ROUTES_H

#include "tools/daemon/http/exchange.h"

/* From the headers alone, sets `handler`, `allowed`, `listed` and `is_for_model`. */
weft_status route_request(exchange *request);

#endif
