/* The keys of the search that a request gives, in the form that the library takes. */
#ifndef TOOLS_DAEMON_DECODERS_PARAMETERS_H
#define TOOLS_DAEMON_DECODERS_PARAMETERS_H

#include <weft/decoder.h>

#include "tools/daemon/setup.h"

#define MOST_SETTINGS 32
#define MOST_STOPS 32

/* Start from zeros. Both lists end with NULL, and own their values. */
typedef struct parameters {
    size_t count;
    const char *settings[2 * MOST_SETTINGS + 1]; /* a key and its value in turn */
    bool has_stops;
    const char *stops[MOST_STOPS + 1];
} parameters;

/* Both fail for a name that a request may not set. A JSON null or an empty text sets nothing. */
weft_status parameters_set(parameters *self, const char *name, const json_t *value);
weft_status parameters_set_text(parameters *self, const char *name, const char *text);

/* Sets each member of `object`, which may be NULL, but those in `others`, which ends with NULL. */
weft_status parameters_read(parameters *self, const json_t *object, const char *const *others);

/* The value of a key, or NULL. */
const char *parameters_text(const parameters *self, const char *key);

/*
 * Points a request at the parameters, and holds it to the limits: it is refused if it asks for
 * more, and a larger default of the decoder's is cut. `*n_best` is the results of each input.
 */
weft_status parameters_apply(const parameters *self, const weft_decoder *decoder,
                             const limits *most, size_t input_count, weft_request *asked,
                             size_t *n_best);

void parameters_clear(parameters *self);

#endif
