/* Where the caller's values meet a run's slots. */
#ifndef CORE_RUNTIME_BOUNDARY_H
#define CORE_RUNTIME_BOUNDARY_H

#include "core/runtime/execute.h"

/* Before the top program: fills its inputs, and offers the bound outputs' memory to its steps. */
weft_status lend_arguments(weft_context *context);

/* After it: sets the `result` of each output. */
weft_status deliver_results(weft_context *context);

#endif
