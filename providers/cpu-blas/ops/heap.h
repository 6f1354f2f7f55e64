/* The best few of many candidates, in a heap that has its worst on top. */
#ifndef CPU_BLAS_OPS_HEAP_H
#define CPU_BLAS_OPS_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct candidate {
    uint64_t key; /* higher is better */
    size_t index; /* lower is better */
} candidate;

static inline bool is_worse(candidate a, candidate b)
{
    return a.key < b.key || (a.key == b.key && a.index > b.index);
}

/* Puts `entry` into the hole at `place`. */
static inline void sift_down(candidate *heap, size_t count, size_t place, candidate entry)
{
    for (size_t child = 2 * place + 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], entry)) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = entry;
}

/* Turns a heap into a list with the best first. */
static inline void sort_heap(candidate *heap, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        candidate worst = heap[0];
        sift_down(heap, left - 1, 0, heap[left - 1]);
        heap[left - 1] = worst;
    }
}

#endif
