/* A tensor whose elements are known when the model loads. */
#ifndef CORE_MODEL_CONSTANT_H
#define CORE_MODEL_CONSTANT_H

#include "core/base/table.h"
#include "core/base/tensor.h"

/* Another constant's elements, changed by a wrapper or else widened to float32. */
struct derivation {
    struct constant *source;
    weft_change_fn *change; /* NULL to widen */
    void *instance;
    digest identity; /* of all that decides what `change` does */
};

/*
 * The elements lie in a mapped file (`stored`), on the heap (`heap`), or both. Mapped bytes are
 * little-endian and dense but may be unaligned, and go away with the model. Strings are on
 * the heap, with their bytes after the elements. A derived constant has none until it is loaded.
 */
typedef struct constant {
    weft_tensor tensor; /* `data` is NULL until constant_load() */
    const void *stored;
    void *heap;
    size_t string_bytes;
    bool file_backed; /* `stored` is in a mapping of ours, whose pages may be dropped */
    bool hashed;
    digest hash;
    struct derivation derived;      /* `source` is NULL if it has elements of its own */
    struct constant *transposition; /* a matrix that has been found to be its own, or NULL */
    bool tie_is_known;              /* as an embedding, its graph has been searched */
    const weft_node *tied_product;  /* what that found, or NULL */
    weft_type exact_in;             /* a narrower type that holds its elements, if one is known */
    size_t readers;                 /* that the planner has yet to reach */
    struct constant *next;          /* the model's list */
} constant;

/* Wherever they lie, so perhaps unaligned: read them with memcpy(). */
static inline const void *constant_elements(const constant *weights)
{
    return weights->heap != NULL ? weights->heap : weights->stored;
}

/* What constant_copy() writes: the elements, and the bytes of strings. */
static inline size_t constant_size(const constant *weights)
{
    return tensor_bytes(&weights->tensor) + weights->string_bytes;
}

/* Gives a constant that has its type and shape, but no elements yet, a copy of these. */
weft_status constant_fill(constant *weights, const void *elements);

/* Copies the elements out, without ever having both copies resident in full. */
void constant_copy(const constant *weights, void *to);

/* Points `tensor.data` at aligned elements: `stored` itself if it is aligned, else a copy. */
weft_status constant_load(constant *weights);

/* Undoes constant_load() for a stored or derived constant, and drops its mapped pages. It can load
 * again. */
void constant_unload(constant *weights);

/* Frees the elements of a constant that nothing will read again. */
void constant_discard(constant *weights);

/* Of type, shape and elements. Computed once. */
digest constant_digest(constant *weights);

#endif
