/* The routes of decoders. */
#ifndef TOOLS_DAEMON_DECODERS_HANDLERS_H
#define TOOLS_DAEMON_DECODERS_HANDLERS_H

#include "tools/daemon/http/exchange.h"

/* The listed model may be a session, which these refuse. */
handler_fn serve_generate;
handler_fn serve_generate_stream;

/* The listed model, or all decoders. */
handler_fn serve_openai_models;

/* These find their model in the body, set `listed` and call exchange_admit(). */
handler_fn serve_completions;
handler_fn serve_transcriptions;
handler_fn serve_translations;

#endif
