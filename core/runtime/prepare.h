/* The part of planning that deals with weights: preparing kernels and keeping constants. */
#ifndef CORE_RUNTIME_PREPARE_H
#define CORE_RUNTIME_PREPARE_H

#include "core/runtime/plan.h"

/* What the host table needs while a kernel's `prepare` runs. */
typedef struct preparation {
    plan *steps;
    bool lasting; /* see plan_build() */
    provider *owner;
    weft_node *node; /* of a partition, the whole and not a member */
    bool *dropped;   /* for each of its inputs */
    model *changes;  /* for a wrapper: holds `node`, which is a copy, and what it is given */
} preparation;

/* The constants of a plan that is being built. */
typedef struct constant_store {
    plan *steps;
    bool lasting; /* see plan_build() */
    table kept;   /* from a value's id to its slot */
} constant_store;

/* Calls the `prepare` of a kernel of the state's owner, and fills `call` with what never changes.
 */
weft_status call_prepare(preparation *state, const weft_kernel *kernel, weft_call *call);

/* Prepares the kernel of a placed node, and fills the step's `call` and its constant inputs. */
weft_status prepare_kernel(constant_store *store, weft_node *node, step *self);

/* A slot with the constant's elements, in the memory of `device` if that is not NULL. */
weft_status keep_constant(constant_store *store, constant *weights, provider *device, slot **kept);

/* The same for a constant value, once however many nodes read it. */
weft_status keep_value(constant_store *store, value *source, slot **kept);

/* Counts off one of a constant's readers, and gives back the memory that it no longer needs. */
void pass_constant(const constant_store *store, constant *weights);

#endif
