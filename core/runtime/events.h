/* What an observer learns of each step, and what it may do to the step's values. */
#ifndef CORE_RUNTIME_EVENTS_H
#define CORE_RUNTIME_EVENTS_H

#include "core/runtime/plan.h"

/* Fills in the part of a step's event that is the same each time. Its builtin must be set. */
weft_status event_describe(region *memory, const weft_node *node, step *made);

/* Tells the context's observer of a step that has just run, once its device has finished. */
weft_status event_report(weft_context *context, const step *self, int64_t start_ns);

#endif
