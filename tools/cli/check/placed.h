/* Which nodes of a model a provider gets, and which of those it has run. */
#ifndef TOOLS_CLI_CHECK_PLACED_H
#define TOOLS_CLI_CHECK_PLACED_H

#include "tools/cli/cli.h"

typedef struct placed_model {
    const char *provider;
    weft_report *report;
    bool is_random;
    bool names_dense; /* the model itself has a weft::Dense */
    json_t *has_run;  /* the nodes' first outputs, as keys */
} placed_model;

/* Free it, also after a failure. */
weft_status placed_open(const char *path, const weft_options *options, const char *provider,
                        placed_model *model);
void placed_free(placed_model *model);

/* For weft_run_observe(). */
void placed_observe(void *model, const weft_event *event);

/*
 * An object with a key for each operator that the provider gets, named as in weft_provider_info,
 * or only for those that it has run. NULL if memory runs out.
 */
json_t *placed_operators(const placed_model *model, bool only_run);

/* Likewise for the operators that it declines, each with its reason. */
json_t *declined_operators(const placed_model *model);

#endif
