/* What OpenAI's routes share. */
#ifndef TOOLS_DAEMON_DECODERS_OPENAI_H
#define TOOLS_DAEMON_DECODERS_OPENAI_H

#include "tools/daemon/decoders/served_decoder.h"

/* Finds the decoder that a body names, and takes a place in its queue. `name` may be NULL. */
weft_status openai_admit(exchange *request, const char *name, weft_input_kind wanted);

#endif
