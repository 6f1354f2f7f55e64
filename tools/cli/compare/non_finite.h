/* Finds the node at which a run first overflows or makes a NaN. */
#ifndef TOOLS_CLI_COMPARE_NON_FINITE_H
#define TOOLS_CLI_COMPARE_NON_FINITE_H

#include "tools/cli/compare/trace.h"

/* Looks at what a node has just made, which may be NULL. */
weft_status look_for_fault(const weft_event *event, traced *made, const weft_value *elements);

/*
 * The value whose fault is to be reported, or NULL: the first that `reference` does not have too,
 * else the first that is not intended, else the first. `reference` may be NULL.
 */
const traced *find_culprit(trace *steps, const trace *reference);

#endif
