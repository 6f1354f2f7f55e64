/* What a decoder does for a request that asks for nothing, within the limits of [server]. */
#ifndef TOOLS_DAEMON_DECODERS_DEFAULTS_H
#define TOOLS_DAEMON_DECODERS_DEFAULTS_H

#include <weft/weft.h>

typedef struct search_width {
    size_t beams;
    size_t n_best;
} search_width;

/* The keys that turn sampling on unless `sample` is given. Ends with NULL. */
extern const char *const sampling_keys[];

/* Sets keys in `options` where the section, the model's files or the library would go too far. */
weft_status cut_defaults(weft_options *options, search_width *width);

#endif
