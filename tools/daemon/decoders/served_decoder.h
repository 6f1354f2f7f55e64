/* A [decoder], as the daemon holds it. */
#ifndef TOOLS_DAEMON_DECODERS_SERVED_DECODER_H
#define TOOLS_DAEMON_DECODERS_SERVED_DECODER_H

#include <time.h>

#include "tools/daemon/decoders/workers.h"
#include "tools/daemon/http/exchange.h"

#define TEXT_INPUT "text_input"
#define TEXT_OUTPUT "text_output"

typedef struct served_decoder {
    model base;
    weft_decoder *decoder;
    weft_input_kind takes;
    size_t n_best; /* unless a request says otherwise */
    time_t loaded;
    workers crew;
} served_decoder;

/* Fails unless the listed model is a decoder that takes this, and says where else to go. */
weft_status check_takes(const exchange *request, weft_input_kind wanted);

/* Its one input at /infer. */
const char *decoder_input_name(const served_decoder *self);

weft_status decoder_infer(model *served, exchange *request);

#endif
