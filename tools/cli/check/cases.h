/* The cases that every provider is offered, in the notation of notation.h. */
#ifndef TOOLS_CLI_CHECK_CASES_H
#define TOOLS_CLI_CHECK_CASES_H

#include "tools/cli/cli.h"

/* Begins a case whose input is wrong, so that a kernel must refuse it. */
#define BAD_INPUT_MARK '!'

/*
 * Cases for several operators and types, which are lists with spaces. In each form OP stands for
 * the operator and T for the type. The first type gets all forms, and the others the first two.
 */
typedef struct case_row {
    const char *ops;
    const char *types;
    const char *forms[12];
} case_row;

/* It ends with a zeroed row. */
extern const case_row case_table[];

typedef weft_status case_fn(void *user, const char *op, const char *text);

/* Stops at the first failure. */
weft_status each_case(case_fn *visit, void *user);

#endif
