/*
 * Finds the matrices of queries that meet the same keys and values: the heads of a group, and the
 * beams of a sentence. Together they are more rows for one pass over the keys and values.
 */
#ifndef CPU_BLAS_ATTENTION_BUNDLES_H
#define CPU_BLAS_ATTENTION_BUNDLES_H

#include "providers/cpu-blas/attention/attention.h"

/* Positions in the output's stack. */
typedef struct bundle {
    matrix keys; /* depth by key_count */
    matrix values;
    size_t count;
    size_t first; /* the others follow through `next` */
} bundle;

typedef struct bundle_list {
    size_t count;
    bundle *items;
    size_t *next; /* by position */
} bundle_list;

/* The working memory for each position: a bundle, its `next`, and two slots of a hash table. */
#define BUNDLING_BYTES (sizeof(bundle) + 3 * sizeof(size_t))

/* Puts each position in one bundle of at most `most`. The list lies in `memory`. */
bundle_list form_bundles(const attention *job, size_t positions, size_t most, void *memory);

#endif
