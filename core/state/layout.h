/* What the `state` and `row_axes` keys say about a model's inputs and outputs. */
#ifndef CORE_STATE_LAYOUT_H
#define CORE_STATE_LAYOUT_H

#include <stdatomic.h>

#include "core/base/memory.h"
#include "core/base/tensor.h"

#define NO_AXIS (-1)
#define ROW_AXIS_GUESSES 2

typedef enum state_kind {
    STATE_REPLACED,
    STATE_APPENDED,
    STATE_FIXED
} state_kind;

typedef struct state_link {
    weft_state ports;
    state_kind kind;
    int32_t append_axis; /* or NO_AXIS */

    /* How it starts. */
    int32_t rank; /* -1 unless a shape is given */
    int64_t dims[WEFT_MAX_RANK];
    bool has_value;
    char element[8];
} state_link;

typedef struct port_layout {
    const state_link *state;  /* NULL if the caller feeds or receives it */
    _Atomic int32_t row_axis; /* or NO_AXIS; an output's is learnt from the first batch */
    bool row_axis_given;
    int32_t second_guess; /* of an input's row axis; the same where there is no other */
} port_layout;

/* A zeroed one has no states. */
typedef struct state_layout {
    region memory;
    size_t count;
    state_link *links;
    port_layout *inputs; /* in the order of the signature */
    port_layout *outputs;
    bool mixes_rows; /* the graph is known to, so its streams are never batched */
} state_layout;

/* The outputs must have their real types. Free `memory` even if this fails. */
weft_status layout_read(const weft_options *options, const weft_signature *signature,
                        state_layout *layout);

/* The last part of that: gives each input the axis along which the rows of a batch lie. */
weft_status layout_find_rows(const weft_options *options, const weft_signature *signature,
                             state_layout *layout);

/* Reads the text of a whole number from 0 to `most`. `what` names it in a message. */
weft_status layout_number(state_layout *layout, const char *what, const char *text, int64_t most,
                          int64_t *number);

/* The first axis of a port that has this name, which may be NULL, or else NO_AXIS. */
int32_t axis_named(const weft_port *port, const char *name);

#endif
