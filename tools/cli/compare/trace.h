/* The values that one run computed, and which of them each was computed from. */
#ifndef TOOLS_CLI_COMPARE_TRACE_H
#define TOOLS_CLI_COMPARE_TRACE_H

#include <sys/types.h>

#include "tools/cli/compare/difference.h"

/* What non_finite.c knows of a value's latest elements. */
enum {
    HOLDS_LOW_MASK = 1,  /* numbers far below zero that a mask brought in */
    HOLDS_HIGH_MASK = 2, /* the same with positive infinities */
    HOLDS_FAULT = 4,     /* NaN or an infinity that is neither */
    MAKES_FAULT = 8,     /* and its node's inputs had none */
    HOLDS_DOUBT = 16     /* the fault comes from a node where it may be intended */
};

/* The first time that a node made NaN or an infinity from inputs that had none. */
typedef struct fault {
    size_t run; /* 0 if it never did */
    size_t moment;
    size_t nans;
    size_t infinities;
    size_t count;
    bool may_be_intended; /* as is the logarithm of 0, in a model that then picks another value */
} fault;

/* An output of a node, over all the times that the node runs. */
typedef struct traced {
    char *name;
    char *node;
    char *op;
    char *provider;
    int32_t depth;
    size_t position; /* in its trace */
    bool is_shown;   /* the model has it; the others are copies and conversions that Weft adds */
    bool is_read;
    bool is_output; /* of the model */
    size_t runs;    /* so far */
    size_t moment;  /* of its latest run; its sources' are earlier */
    uintptr_t step; /* tells nodes with outputs of one name apart */
    struct traced *namesake;
    size_t source_count;
    struct traced **sources; /* by input; NULL for those that no node made or that play no part */
    unsigned holds;
    fault first_fault;

    /* Where the spool has its elements from each run. */
    off_t *places;
    size_t place_count;
    size_t places_read;

    difference total; /* from the reference */
    difference added; /* from what the reference makes of the same inputs */
    double share;     /* of the outputs' error that arises here, from 0 to 1 */
} traced;

/* A value at one of its runs, counted from 1. */
typedef struct sighting {
    const traced *value; /* NULL if there is none */
    size_t run;
} sighting;

typedef struct trace {
    weft_report *model; /* as stored */
    json_t *stored;     /* for each value's name, its node's position in that */
    json_t *latest;     /* for each name, the position in `values` of the last to have it */
    size_t count;
    traced **values; /* in the order of their first runs */
    size_t moments;
} trace;

/* Free a zeroed trace after this, whether or not it succeeds. It outlasts the session. */
weft_status trace_open(const char *model, const weft_options *options, trace *steps);
void trace_free(trace *steps);

/* Notes that a node has made its index-th output. */
weft_status trace_note(trace *steps, const weft_event *event, size_t index, traced **made);

/* After the run: finds the values that are the model's outputs. */
void trace_mark_outputs(trace *steps);

/* The latest value with the name, or NULL. `namesake` leads round the others. */
traced *trace_find(const trace *steps, const char *name);

/* Whether an output is an input under the same name, as when a branch's result leaves its If. */
bool is_handed_on(const weft_event *event, size_t index);

/* Whether an operator is one of `ops`, which have a blank before and after each. */
bool is_among(const char *op, const char *ops);

/* Makes room for one more in an array that has only ever grown by this call. NULL on failure. */
void *with_room(void *items, size_t count, size_t size);

#endif
