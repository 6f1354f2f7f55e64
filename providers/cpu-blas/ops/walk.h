/*
 * The one iterator: steps through a shape in row-major order, with several operands that each have
 * their own strides. Axes merge wherever all operands allow it, so dense tensors are one long span.
 */
#ifndef CPU_BLAS_OPS_WALK_H
#define CPU_BLAS_OPS_WALK_H

#include "providers/common/types.h"
#include "providers/cpu-blas/cpu_blas.h"

enum {
    WALK_OPERANDS = 4,
    WALK_MAX_RANK = 2 * WEFT_MAX_RANK, /* Tile has two axes for each of its input's */
    SHORT_SPAN = 4, /* up to here, visiting a span costs more than its elements do */
};

typedef struct walk_axis {
    size_t size;
    ptrdiff_t steps[WALK_OPERANDS]; /* in elements */
} walk_axis;

typedef struct tensor_walk {
    size_t count; /* of positions */
    int32_t rank; /* at least 1 */
    void *data[WALK_OPERANDS];
    ptrdiff_t element_sizes[WALK_OPERANDS];
    walk_axis axes[WALK_MAX_RANK];
} tensor_walk;

/* Consecutive positions on the innermost axis. */
typedef struct walk_span {
    void *data[WALK_OPERANDS];
    const ptrdiff_t *steps;
    size_t count;
    size_t worker;
} walk_span;

typedef void span_fn(const void *user, const walk_span *span);

/* A walk of one position, with no operands. */
static inline void walk_start(tensor_walk *walk)
{
    walk->count = 1;
    walk->rank = 1;
    walk->axes[0] = (walk_axis){.size = 1};
    for (size_t i = 0; i < WALK_OPERANDS; i++) {
        walk->data[i] = NULL;
        walk->element_sizes[i] = 0;
    }
}

/* Has an operand start at a tensor's first element. */
static inline void walk_set(tensor_walk *walk, size_t operand, const weft_tensor *tensor)
{
    walk->data[operand] = tensor->data;
    walk->element_sizes[operand] = (ptrdiff_t)element_size(tensor->type);
}

static inline walk_axis *walk_inner(tensor_walk *walk)
{
    return &walk->axes[walk->rank - 1];
}

/* Adds an axis inside those that the walk has. */
static inline void walk_add(tensor_walk *walk, walk_axis axis)
{
    if (axis.size == 1) {
        return;
    }
    walk_axis *outer = walk_inner(walk);
    bool merges = true;
    for (size_t i = 0; i < WALK_OPERANDS; i++) {
        merges &= (size_t)outer->steps[i] == (size_t)axis.steps[i] * axis.size;
    }
    walk->count *= axis.size;
    if (merges || outer->size == 1) {
        axis.size *= outer->size;
    } else {
        walk->rank++;
    }
    *walk_inner(walk) = axis;
}

/* A walk over the shape of tensors[0], to which the others are broadcast. Reads no `count`. */
void walk_tensors(tensor_walk *walk, const weft_tensor *const *tensors, size_t count);

/* For work that may go in any order: swaps a very short innermost axis with a long next one. */
static inline void walk_lengthen(tensor_walk *walk)
{
    walk_axis *inner = walk_inner(walk);
    if (walk->rank > 1 && inner->size <= SHORT_SPAN && inner[-1].size > 4 * inner->size) {
        walk_axis shorter = *inner;
        *inner = inner[-1];
        inner[-1] = shorter;
    }
}

/* A copy of `pattern` whose first two operands start elsewhere. */
void walk_at(tensor_walk *copy, const tensor_walk *pattern, void *first, void *second);

/* Visits `count` positions, at least one, from the `first` on. */
void walk_part(const tensor_walk *walk, size_t first, size_t count, size_t worker, span_fn *visit,
               const void *user);

/* Visits every position in order, on this thread. */
void walk_serial(const tensor_walk *walk, span_fn *visit, const void *user);

/*
 * Visits every position, on several threads if that pays. `cost` is the work at each position,
 * where 1 is an addition of two floats.
 */
void walk_parallel(const weft_call *call, const tensor_walk *walk, size_t cost, span_fn *visit,
                   const void *user);

/*
 * A walk over the lanes of tensors that differ in size only on `axis`: one position for each line
 * along that axis. Any tensor but the first may be NULL.
 */
void walk_lanes(tensor_walk *walk, const weft_tensor *const *tensors, size_t count, int32_t axis);

/* Where an operand is at a position of a span. */
static inline void *span_at(const walk_span *span, size_t operand, size_t position, weft_type type)
{
    return element_at(span->data[operand], (ptrdiff_t)position * span->steps[operand], type);
}

#endif
