/* A request to /infer and its answer, apart from any model. */
#ifndef TOOLS_DAEMON_PROTOCOL_INFERENCE_H
#define TOOLS_DAEMON_PROTOCOL_INFERENCE_H

#include "tools/daemon/http/exchange.h"

typedef struct named_tensor {
    const char *name;
    weft_value *value;
    bool is_binary; /* in the answer */
} named_tensor;

typedef struct inference {
    json_t *outline;    /* see outline.h; it holds the names and the two below */
    json_t *id;         /* or NULL */
    json_t *parameters; /* or NULL */
    bool is_binary;     /* for outputs that do not say */
    size_t input_count;
    named_tensor *inputs;
    size_t output_count; /* 0 if the client leaves the choice to us */
    named_tensor *outputs;
} inference;

/*
 * Reads the body, and applies its "timeout". Inputs get their values, and the outputs that are
 * asked for their names. Call inference_free() also after a failure.
 */
weft_status inference_read(exchange *request, inference *self);

/* Adds an output, as if the client had asked for it. `name` must outlive `self`. */
weft_status inference_add_output(inference *self, const char *name);

/* Answers with the outputs that have been given a value. */
weft_status inference_reply(exchange *request, const inference *self);

/* Releases the values too. */
void inference_free(inference *self);

#endif
