/*
 * Sequences and optional values. Their tensors are dense. Each item of a sequence lies in the
 * memory in which it was computed, and an optional tensor on the host.
 *
 * A sequence is the first `count` slots of a list that only grows. Sequences that begin alike share
 * one list, so appending takes constant time and changes nothing that another can see.
 */
#ifndef CORE_RUNTIME_SEQUENCES_H
#define CORE_RUNTIME_SEQUENCES_H

#include "core/runtime/plan.h"

/* Makes an empty slot an empty sequence. */
void sequence_begin(slot *sequence, weft_type type);

/* Adds an empty slot at the end, for the caller to fill with a tensor in that space. */
weft_status sequence_extend(weft_context *context, slot *sequence, size_t space, slot **item);
slot *sequence_item(const slot *sequence, size_t index);
size_t sequence_item_space(const slot *sequence, size_t index);

weft_status run_sequence_construct(weft_context *context, const step *self);
weft_status run_sequence_insert(weft_context *context, const step *self);
weft_status run_sequence_erase(weft_context *context, const step *self);
weft_status run_sequence_at(weft_context *context, const step *self);
weft_status run_sequence_length(weft_context *context, const step *self);
weft_status run_split_to_sequence(weft_context *context, const step *self);
weft_status run_concat_from_sequence(weft_context *context, const step *self);
weft_status run_optional(weft_context *context, const step *self);
weft_status run_optional_has_element(weft_context *context, const step *self);
weft_status run_optional_get_element(weft_context *context, const step *self);

#endif
