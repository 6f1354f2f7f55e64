/* Finds the node at which a run first overflows or makes a NaN. */
#ifndef TOOLS_CLI_COMPARE_NON_FINITE_H
#define TOOLS_CLI_COMPARE_NON_FINITE_H

#include "tools/cli/compare/trace.h"

typedef struct fault {
    sighting where;
    size_t nans;
    size_t infinities;
    size_t count;

    /* A Softmax of a row that is all masked, whose NaNs many models expect and replace. */
    bool is_of_masked_row;
} fault;

/* Looks at what a node has just made, which may be NULL, and keeps the fault to report. */
weft_status look_for_fault(const weft_event *event, traced *made, const weft_value *elements,
                           fault *first);

#endif
