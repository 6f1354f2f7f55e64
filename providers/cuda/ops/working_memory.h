/* The scratch that fold.cuh, the scan and sort.cuh need, for `reshape` to ask for. */
#ifndef CUDA_OPS_WORKING_MEMORY_H
#define CUDA_OPS_WORKING_MEMORY_H

#include "providers/cuda/ops/layout.h"

enum {
    ALONG_SEGMENT = 4096, /* elements of a line that one team of threads takes */
    ACROSS_SEGMENT = 512, /* the same where lines lie across, and teams are small */
    PARTIAL_SIZE = 32,    /* the most bytes that a segment's result takes */
    SORT_CHUNK = 1024     /* elements that a block sorts in shared memory */
};

/* Each pass over long lines leaves a result for each segment, and so less than half as many. */
static inline void *cut_partials(scratch_cutter *cutter, size_t line_count, size_t length)
{
    const size_t segments = length > ACROSS_SEGMENT ? parts_of(length, ACROSS_SEGMENT) : 0;
    return cut_scratch(cutter, line_count * segments, (size_t)2 * PARTIAL_SIZE);
}

/* An element that is being sorted. The higher key comes first, and then the lower index. */
typedef struct candidate {
    uint64_t key;
    uint64_t index;
} candidate;

/* How far apart the sorted chunks of a line are put. A small k leaves a shorter line. */
static inline size_t chunk_spacing(size_t k)
{
    return k <= SORT_CHUNK / 4 ? k : (size_t)SORT_CHUNK;
}

static inline size_t length_after_chunks(size_t length, size_t k)
{
    return length / SORT_CHUNK * chunk_spacing(k) + at_most(length % SORT_CHUNK, chunk_spacing(k));
}

/* For finding the best `k` of each line. Passes go back and forth between two halves. */
static inline candidate *cut_candidates(scratch_cutter *cutter, size_t line_count, size_t length,
                                        size_t k)
{
    const size_t halves = length > SORT_CHUNK ? 2 : 1;
    return (candidate *)cut_scratch(cutter, length_after_chunks(length, k),
                                    line_count * halves * sizeof(candidate));
}

#endif
