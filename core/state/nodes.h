/* The core's nodes through which a graph reads a stream's states where they lie. */
#ifndef CORE_STATE_NODES_H
#define CORE_STATE_NODES_H

#include "core/runtime/plan.h"

enum {
    APPEND_AXIS,
    APPEND_STATE
};

/* Append(past, new): a Concat that writes behind a stream's state, and gives a view of both. */
weft_status run_append(weft_context *context, const step *self);

/* SourceRows(stored, rows): a Gather that copies nothing where a view will do. */
weft_status run_source_rows(weft_context *context, const step *self);

#endif
