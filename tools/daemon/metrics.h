/* The counters, in Prometheus's text format. */
#ifndef TOOLS_DAEMON_METRICS_H
#define TOOLS_DAEMON_METRICS_H

#include "tools/daemon/http/exchange.h"

handler_fn serve_metrics;

#endif
