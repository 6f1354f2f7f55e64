/* One run of a step's kernel on copies of its inputs, in memory that shows what it touches. */
#ifndef CORE_RUNTIME_TRIAL_H
#define CORE_RUNTIME_TRIAL_H

#include "core/runtime/execute.h"

/* How the inputs lie for which the kernel takes strides. */
typedef enum trial_layout {
    LAYOUT_DENSE,
    LAYOUT_PADDED,   /* rows are dense, with gaps between them */
    LAYOUT_SCATTERED /* column-major, with gaps between elements and the last axis backwards */
} trial_layout;

typedef struct trial_terms {
    unsigned char fill; /* of outputs and scratch, and of all around and between the inputs */
    trial_layout layout;
    bool hides_inputs; /* from `reshape`, but for its shape_inputs */
    bool in_place;     /* output 0 takes the memory of input `reused` */
    size_t reused;
} trial_terms;

/*
 * `inputs` has a host tensor for each of the step's, with no data where the kernel gets none.
 * `outputs` gets the results on the host, in `memory`; one that is left out has an unknown rank.
 * A kernel that writes where it should not, or fails in silence, is WEFT_ERROR_PROVIDER.
 */
weft_status trial_run(weft_context *context, const step *self, const weft_tensor *inputs,
                      const trial_terms *terms, region *memory, weft_tensor *outputs);

/* host->allocate_output() during a trial. */
weft_status trial_allocate_output(struct trial *running, size_t index);

#endif
