/* What `weft compare` finds out, and the steps by which it does. */
#ifndef TOOLS_CLI_COMPARE_COMPARISON_H
#define TOOLS_CLI_COMPARE_COMPARISON_H

#include "tools/cli/compare/side.h"

#define EMULATION "bf16-emulation"

/* Nodes to keep in float32, and what a run with them gave. */
typedef struct remedy {
    bool is_sought; /* the tested side is emulated, and has an error */
    char *ini;      /* NULL if nothing that was tried helps */
    size_t worst_count;
    double error;
} remedy;

typedef struct comparison {
    double tolerance;
    size_t most_worst;
    named_values inputs;
    side tested; /* its trace holds the errors */
    side reference;

    difference *outputs; /* for each of the reference's */
    double error;        /* of them all */
    sighting divergence;
    double divergence_error;
    size_t worst_count;
    traced **worst; /* by falling share */
    remedy keeping;
} comparison;

/*
 * The root mean square of the relative errors in a side's outputs. `each` gets their differences,
 * unless it is NULL.
 */
weft_status compare_outputs(const side *tested, const side *reference, difference *each,
                            double *error);

/* Runs both sides node by node, and finds each value's errors, the divergence and the faults. */
weft_status compare_nodes(comparison *self);

/* Then gives each value its share of the outputs' error, and lists the worst. */
weft_status share_out_error(comparison *self);

/* Then tries keeping more and more of those in float32. */
weft_status find_remedy(comparison *self);

/* Whether a side that has been traced lists the emulation, but gave it no node. */
bool is_emulation_idle(const side *runner);

void print_comparison(const comparison *self);

/* NULL if out of memory. */
json_t *comparison_json(const comparison *self);

#endif
