/* A placed graph turned into steps. A plan never changes, and needs its model no more. */
#ifndef CORE_RUNTIME_PLAN_H
#define CORE_RUNTIME_PLAN_H

#include "core/model/model.h"
#include "core/plugin/pack_cache.h"
#include "core/runtime/arena.h"
#include "core/runtime/builtin.h"
#include "core/runtime/value_pool.h"

/* Where a run keeps a tensor. Values whose lives do not overlap take turns in one slot. */
typedef struct slot {
    block *memory; /* NULL if the slot is empty, or the elements are a constant's or an input's */
    weft_tensor tensor;
} slot;

#define NO_SLOT SIZE_MAX

/* What a step reads: a constant, one of the run's slots, or neither if the input is left out. */
typedef struct operand {
    slot *fixed;
    size_t index;
    uint16_t space; /* as in a target */
} operand;

/* What a step writes. */
typedef struct target {
    size_t index; /* NO_SLOT if the output is left out */
    weft_type type;
    uint16_t space;  /* 0 for the host's memory, else 1 + its place in the plan's devices */
    size_t result;   /* 1 + the top output that its memory may end up as, or 0 */
    bool shape_only; /* nothing reads its elements */
    bool is_declared_vector;
} target;

typedef struct slot_list {
    size_t count;
    size_t *indices;
} slot_list;

typedef struct program program;

typedef struct step {
    const builtin *builtin; /* the core's own operator, if it is one */
    const weft_kernel *kernel;
    const weft_kernel *promised; /* whose sets of inputs hold: for a wrapper, the next kernel */
    bool is_random;
    weft_call call;     /* the part of a call that is the same each time */
    size_t space;       /* where its kernel or view works, numbered as in a target */
    size_t input_count; /* with the inputs that are left out, up to the operator's most */
    operand *inputs;
    size_t output_count;
    target *outputs;
    uint32_t in_place; /* inputs that die here, and whose memory output 0 may take */
    slot_list dying;   /* emptied after the step */

    /* A step that gives the same on every trip of a loop runs once, and its outputs are kept. */
    size_t once;       /* the slot that is filled once it has run, or NO_SLOT */
    size_t first_kept; /* of a loop: such slots and outputs, which it empties at its end */
    size_t kept_count;

    int64_t numbers[BUILTIN_NUMBERS];
    program *bodies[BUILTIN_BODIES];

    const weft_event *event; /* without its depth and times */
    const char *label;
    const char *runner;
} step;

struct program {
    size_t input_count;
    target *inputs;
    size_t step_count;
    step *steps;
    size_t output_count;
    operand *outputs;
    weft_tensor *declared; /* the outputs' declared shapes, with 0 for a size that is free */
    slot_list leftover;    /* to empty once the outputs have been read */
};

typedef struct plan {
    region memory;
    program top;
    slot **defaults; /* for each of the top inputs, or NULL */
    size_t slot_count;
    size_t most_inputs; /* of any one kernel */
    size_t most_outputs;
    size_t most_bytes; /* that a run may hold on the host, or 0 for any amount */
    size_t device_count;
    provider **devices;
    value_pool **results; /* for each space */
    const char **output_names;
    bool checks_kernels;
    struct cleanup *cleanups;
} plan;

/*
 * Prepares every kernel. With `lasting`, the plan keeps its own copy of the constants that it needs
 * and lets the model's go as it passes them. Without, it must be freed before the model.
 * `providers` must outlive it.
 */
weft_status plan_build(graph *top, const provider_list *providers, bool lasting, plan **built);
void plan_free(plan *steps);

/* The number of a device's memory or the host's, as in a target, or -1 if the plan has no use. */
ptrdiff_t plan_space(const plan *steps, const provider *device);

/* A value like a dense tensor, unfilled, from the plan's pool for that memory if it has one. */
weft_status plan_new_value(const plan *steps, provider *device, const weft_tensor *shape,
                           weft_value **made);

/* Has `release` called when the plan is freed, or at once if that cannot be arranged. */
weft_status plan_on_free(plan *steps, void (*release)(void *), void *item);

/* As pack_cache_acquire(), for as long as the plan lives. */
weft_status plan_share(plan *steps, digest key, provider *device, size_t bytes, weft_pack_fn *pack,
                       void *user, void **packed);

#endif
