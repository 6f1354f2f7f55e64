/* The protocol's routes that tell about the server and its models. */
#ifndef TOOLS_DAEMON_CATALOG_H
#define TOOLS_DAEMON_CATALOG_H

#include "tools/daemon/http/exchange.h"

handler_fn serve_live;
handler_fn serve_ready;
handler_fn serve_server_metadata;
handler_fn serve_model_metadata;
handler_fn serve_model_config;
handler_fn serve_index;

/* Of the listed model, or of all. */
handler_fn serve_statistics;

#endif
