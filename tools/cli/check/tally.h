/* What a check has found so far, and its report. */
#ifndef TOOLS_CLI_CHECK_TALLY_H
#define TOOLS_CLI_CHECK_TALLY_H

#include "tools/cli/cli.h"

typedef struct tally {
    const char *provider;
    bool as_json;
    json_t *operators; /* for each, its counts and the provider's reason for declining it */
    json_t *findings;
    size_t passed;
    size_t declined; /* cases that went to other providers, or that it refused as unsupported */
    size_t skipped;  /* cases of operators that had enough findings */
} tally;

/* `registered` is an array of operators. Free the tally, also after a failure. */
weft_status tally_begin(tally *self, const json_t *registered);
void tally_free(tally *self);

/* `news` is as in examine.h. The message of a refusal or a finding is this thread's. */
weft_status tally_pass(tally *self, const json_t *news);
weft_status tally_refusal(tally *self, const json_t *news);
weft_status tally_finding(tally *self, const char *name, const json_t *news);

/* Fails if there is a finding, or if no case reached the provider. */
weft_status tally_report(const tally *self);

#endif
