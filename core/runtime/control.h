/* If and Loop. Their bodies run in the same slots as the graph around them. */
#ifndef CORE_RUNTIME_CONTROL_H
#define CORE_RUNTIME_CONTROL_H

#include "core/runtime/plan.h"

/* A Loop's inputs, and its body's, begin with a count and a condition; the body's outputs with a
 * condition. Carried values follow, and in the outputs the scanned ones come after those. */
#define LOOP_CARRIED_INPUT 2
#define LOOP_CARRIED_OUTPUT 1

weft_status run_if(weft_context *context, const step *self);
weft_status run_loop(weft_context *context, const step *self);

#endif
