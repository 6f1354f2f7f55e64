/* The child's side of a check: all that loads the provider or calls it. */
#ifndef TOOLS_CLI_CHECK_EXAMINE_H
#define TOOLS_CLI_CHECK_EXAMINE_H

#include "tools/cli/check/worker.h"
#include "tools/cli/closeness.h"

typedef struct examiner {
    const char *provider;
    cli_arguments *arguments;
    weft_options *plain;     /* the provider, and then cpu-blas */
    weft_options *guarded;   /* the same with check_kernels */
    weft_options *reference; /* cpu-blas alone */
    tolerance given;         /* negative where each type has its own */
} examiner;

/*
 * A worker_fn, whose `user` is an examiner. It tells the keys on the right:
 *
 *   {}               "operators": those that the provider registers, if it can be used
 *   {"case": TEXT}   "placed", "declined", "ran": as in placed.h
 *   {"operand": N}   "stage": what it is doing
 *                    "compared": whether the outputs had something to be compared with
 *
 * A case that the provider does not take is WEFT_ERROR_UNSUPPORTED.
 */
weft_status examine(worker *self, const json_t *request);

#endif
