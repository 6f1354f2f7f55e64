/* The working memory of one run, in one kind of memory. Not for several threads. */
#ifndef CORE_RUNTIME_ARENA_H
#define CORE_RUNTIME_ARENA_H

#include <stdalign.h>

#include "core/base/memory.h"
#include "core/plugin/plugin.h"

/* Memory that a tensor and its views share. */
typedef struct block {
    /* Small host tensors, such as shapes, lie here and never search the arena. */
    alignas(MEMORY_ALIGNMENT) char small[MEMORY_ALIGNMENT];
    size_t references; /* 0 in a gap */
    char *data;
    size_t size;    /* of its stretch of a chunk; 0 if it lies elsewhere */
    size_t charged; /* to its arena, until it is released */
    struct arena *home;
    weft_value *result; /* the value that holds the bytes, if they may outlive the run */
    bool is_bound;      /* that value is one that the caller has bound to an output */
    void (*finish)(struct block *); /* releases the blocks that it refers to, or NULL */
    struct block *left;             /* its neighbours in the chunk */
    struct block *right;
    struct block *previous; /* in one of its arena's lists */
    struct block *next;
} block;

/*
 * Shapes change from run to run, so the plan says when each tensor dies and the arena decides where
 * it lies: in the smallest gap that fits. It grows by chunks, and joins them between runs, so it
 * settles at about the most that was ever alive at once and then allocates nothing.
 */
typedef struct arena {
    provider *device; /* NULL for the host's memory */
    void *stream;
    block *gaps;
    block *spare;
    block *awaited; /* released results, which no other run may get while the stream has work */
    size_t chunk_count;
    size_t total_bytes; /* in all chunks; with none, the size for the first */
    size_t charged;     /* what the run holds now, here or elsewhere */
    size_t allowed;     /* the most of that, or 0 for any amount */
    bool has_refused;   /* for that reason */
} arena;

/* Fails if the run may not hold `bytes` more. Linux would grant them, and later kill the process.
 */
weft_status arena_admit(arena *memory, size_t bytes);

/* Admits bytes that lie elsewhere, and counts them as held until the run ends. */
weft_status arena_charge(arena *memory, size_t bytes);

/* Counts bytes that have been admitted as held, for as long as the block is. */
static inline void block_charge(block *used, size_t bytes)
{
    used->charged = bytes;
    used->home->charged += bytes;
}

weft_status arena_take(arena *memory, size_t bytes, block **taken);

/* A block over the elements of `result`. It takes over the caller's reference, also on failure. */
weft_status arena_adopt(arena *memory, weft_value *result, block **taken);

void block_release(block *used);

/* These two need every block released and the stream idle. The arena can then be used again. */
void arena_settle(arena *memory);
void arena_free(arena *memory);

#endif
