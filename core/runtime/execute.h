/* Runs a plan. */
#ifndef CORE_RUNTIME_EXECUTE_H
#define CORE_RUNTIME_EXECUTE_H

#include "core/runtime/plan.h"
#include "core/runtime/stop.h"
#include "core/runtime/threads.h"

/* Where the caller wants an output. It holds a reference to each of the first three. */
typedef struct output_binding {
    weft_value *bound;  /* the value to fill, or NULL for a new one */
    provider *device;   /* where a new one goes; NULL for the host */
    weft_value *result; /* of the last execution */
    block *offered;     /* during one, the bound value's elements for a step to write to */
    bool is_kept;       /* a stream has it already, so there is no result */
} output_binding;

/* All that changes while a plan runs. One thread uses it at a time. */
struct weft_context {
    const plan *steps;
    weft_value **inputs;
    output_binding *outputs;
    size_t bound_count;  /* of outputs */
    weft_stream *stream; /* whose step this is, if it may append in place */
    size_t threads;
    size_t tensor_limit; /* in bytes; a larger tensor is WEFT_ERROR_UNSUPPORTED */
    stopper stop;
    weft_event_fn *observer;
    void *observer_user;

    region memory;
    region of_run; /* what kernels ask for, freed after each execution */
    slot *slots;
    arena *spaces; /* the host's, and then each device's */
    const weft_tensor **call_inputs;
    weft_tensor **call_outputs;
    const step *calling; /* the step whose kernel is running */
    struct trial *trial; /* or the trial of a kernel that is being checked */
    struct memory_of_step *remembered;
    size_t errors_before; /* error_count() as the execution began */
    int32_t depth;
    thread_barrier barrier;
};

/* The plan must outlive the context. Free it even if this fails. */
weft_status context_init(weft_context *context, const plan *steps, size_t threads);
void context_free(weft_context *context);

void context_bind_output(weft_context *context, size_t index, weft_value *bound, provider *device);
void context_drop_results(weft_context *context);

/* Releases the inputs, the outputs' bindings and the results. */
void context_unbind(weft_context *context);

/* Runs the top program on `inputs`, which have been checked, and sets the outputs' results. */
weft_status context_execute(weft_context *context);

/* The arena in a device's memory or the host's, or NULL if the plan has no use for it. */
const arena *context_space(const weft_context *context, const provider *device);

/* Waits for the devices, also after a failure. One of theirs came first, and replaces it. */
weft_status context_wait(const weft_context *context, weft_status status);

/* ---- For the builtins and the host table ---- */

/* The caller fills the program's inputs before, and after reading its outputs empties the rest. */
weft_status execute_program(weft_context *context, const program *body);
weft_status execute_kernel(weft_context *context, const step *self);

/* Points a call at the step's inputs, and at its outputs with no shape yet. */
void gather_arguments(weft_context *context, const step *self, weft_call *call);

/* The `reshape` of a kernel that has none. */
weft_status reshape_like_input(weft_call *call);

/* Gives memory to a target whose rank and dims are set, and finishes its tensor. */
weft_status allocate_target(weft_context *context, const target *output);

/* NULL for an input that is left out. */
static inline slot *operand_slot(const weft_context *context, const operand *input)
{
    return input->index == NO_SLOT ? input->fixed : &context->slots[input->index];
}

static inline slot *target_slot(const weft_context *context, const target *output)
{
    return &context->slots[output->index];
}

/* Makes an empty slot hold the same tensor as another. */
static inline void slot_share(slot *to, const slot *from)
{
    tensor_assign(&to->tensor, &from->tensor);
    to->memory = from->memory;
    if (to->memory != NULL) {
        to->memory->references++;
    }
}

static inline void slot_empty(slot *used)
{
    if (used->memory != NULL) {
        block_release(used->memory);
        used->memory = NULL;
    }
}

static inline void slots_empty(const weft_context *context, const slot_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        slot_empty(&context->slots[list->indices[i]]);
    }
}

#endif
