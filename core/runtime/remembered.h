/*
 * A kernel on a constant and a dense list that seldom changes, such as the Gather of a shortlist's
 * weights. A run keeps its last result, and uses it again for as long as the list is the same.
 */
#ifndef CORE_RUNTIME_REMEMBERED_H
#define CORE_RUNTIME_REMEMBERED_H

#include "core/runtime/plan.h"

weft_status run_remembered(weft_context *context, const step *self);
void forget_remembered(weft_context *context);

#endif
