/* Rounds float32 elements to the values that bfloat16 can hold. */
#ifndef BF16_EMULATION_ROUND_H
#define BF16_EMULATION_ROUND_H

#include "providers/bf16-emulation/emulation.h"

/*
 * As a weft_change_fn. Exporters write ±FLT_MAX for the type's limits, mostly in masks. It becomes
 * bfloat16's limit, since an infinity times the mask's zeros would be NaN.
 */
void round_constant(void *instance, void *elements, size_t count);

/* In place, on the call's threads. `of_constants` rounds as round_constant() does. */
void round_dense(const weft_call *call, weft_tensor *tensor, bool of_constants);

/* The elements that round_copy() writes. */
size_t distinct_count(const weft_tensor *tensor);

/*
 * Points a tensor at a rounded copy in `memory`. The axes keep their order in memory and a
 * broadcast stays one, so a dense tensor stays dense and a transposed one is copied by rows.
 */
void round_copy(const weft_call *call, weft_tensor *tensor, float *memory, bool of_constants);

#endif
