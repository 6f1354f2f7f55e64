#include "core/runtime/arena.h"

#include <stdlib.h>

#include "core/base/error.h"

/* Lets AddressSanitizer see the edges of tensors within a chunk. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

#define SMALLEST_CHUNK ((size_t)64 << 10)

static block *new_block(arena *memory)
{
    block *fresh = memory->spare;
    if (fresh != NULL) {
        memory->spare = fresh->next;
        return fresh;
    }
    fresh = memory_aligned(sizeof *fresh);
    if (fresh != NULL) {
        *fresh = (block){.home = memory};
    }
    return fresh;
}

static void retire_block(block *old)
{
    old->size = 0;
    old->next = old->home->spare;
    old->home->spare = old;
}

static void add_gap(block *gap)
{
    arena *memory = gap->home;
    gap->references = 0;
    gap->previous = NULL;
    gap->next = memory->gaps;
    if (gap->next != NULL) {
        gap->next->previous = gap;
    }
    memory->gaps = gap;
}

static void remove_gap(block *gap)
{
    if (gap->previous != NULL) {
        gap->previous->next = gap->next;
    } else {
        gap->home->gaps = gap->next;
    }
    if (gap->next != NULL) {
        gap->next->previous = gap->previous;
    }
}

static void poison(const block *unused)
{
    if (unused->home->device == NULL) {
        ASAN_POISON_MEMORY_REGION(unused->data, unused->size);
    }
}

static weft_status allocate_chunk(const arena *memory, size_t bytes, void **chunk)
{
    if (memory->device != NULL) {
        return memory->device->module->device.allocate(memory->device->instance, bytes, chunk);
    }
    *chunk = memory_on_huge_pages(bytes);
    return *chunk != NULL ? WEFT_OK : OUT_OF_MEMORY;
}

/* Adds a gap of at least `bytes`. */
static weft_status add_chunk(arena *memory, size_t bytes)
{
    size_t size = memory->chunk_count == 0 ? memory->total_bytes : memory->total_bytes / 2;
    size = size / SMALLEST_CHUNK * SMALLEST_CHUNK + SMALLEST_CHUNK;
    size = size > bytes ? size : bytes;

    block *gap = new_block(memory);
    if (gap == NULL) {
        return OUT_OF_MEMORY;
    }
    void *chunk = NULL;
    weft_status status = allocate_chunk(memory, size, &chunk);
    if (status != WEFT_OK && size > bytes) {
        size = bytes;
        status = allocate_chunk(memory, size, &chunk);
    }
    if (status != WEFT_OK) {
        retire_block(gap);
        return status;
    }
    gap->data = chunk;
    gap->size = size;
    gap->left = NULL;
    gap->right = NULL;
    add_gap(gap);
    poison(gap);
    memory->total_bytes = (memory->chunk_count == 0 ? 0 : memory->total_bytes) + size;
    memory->chunk_count++;
    return WEFT_OK;
}

static block *smallest_gap(const arena *memory, size_t bytes)
{
    block *best = NULL;
    for (block *gap = memory->gaps; gap != NULL; gap = gap->next) {
        if (gap->size == bytes) {
            return gap;
        }
        if (gap->size > bytes && (best == NULL || gap->size < best->size)) {
            best = gap;
        }
    }
    return best;
}

/* Cuts `bytes` off the front of a gap. */
static block *cut_gap(block *gap, size_t bytes)
{
    if (gap->size == bytes) {
        remove_gap(gap);
        return gap;
    }
    block *front = new_block(gap->home);
    if (front == NULL) {
        return NULL;
    }
    front->data = gap->data;
    front->size = bytes;
    front->left = gap->left;
    front->right = gap;
    if (front->left != NULL) {
        front->left->right = front;
    }
    gap->left = front;
    gap->data += bytes;
    gap->size -= bytes;
    return front;
}

static weft_status take_from_chunk(arena *memory, size_t bytes, block **taken)
{
    if (bytes > (size_t)PTRDIFF_MAX) {
        return weft_fail(WEFT_ERROR_MEMORY, "out of memory: %zu bytes were needed", bytes);
    }
    size_t size = bytes > 0 ? (bytes - 1) / MEMORY_ALIGNMENT * MEMORY_ALIGNMENT : 0;
    size += MEMORY_ALIGNMENT;
    block *gap = smallest_gap(memory, size);
    if (gap == NULL) {
        TRY(add_chunk(memory, size));
        gap = memory->gaps;
    }
    *taken = cut_gap(gap, size);
    if (*taken == NULL) {
        return OUT_OF_MEMORY;
    }
    (*taken)->references = 1;
    if (memory->device == NULL) {
        ASAN_UNPOISON_MEMORY_REGION((*taken)->data, bytes);
    }
    return WEFT_OK;
}

static weft_status take_small(arena *memory, block **taken)
{
    block *fresh = new_block(memory);
    if (fresh == NULL) {
        return OUT_OF_MEMORY;
    }
    fresh->references = 1;
    fresh->data = fresh->small;
    *taken = fresh;
    return WEFT_OK;
}

weft_status arena_admit(arena *memory, size_t bytes)
{
    if (memory->allowed != 0 && (double)memory->charged + (double)bytes > (double)memory->allowed) {
        memory->has_refused = true;
        return weft_fail(WEFT_ERROR_MEMORY,
                         "out of memory: %zu bytes were needed besides %zu in use, but a run may "
                         "have %zu (max_run_bytes)",
                         bytes, memory->charged, memory->allowed);
    }
    return WEFT_OK;
}

weft_status arena_charge(arena *memory, size_t bytes)
{
    TRY(arena_admit(memory, bytes));
    memory->charged += bytes;
    return WEFT_OK;
}

weft_status arena_take(arena *memory, size_t bytes, block **taken)
{
    TRY(arena_admit(memory, bytes));
    bool is_small = bytes <= sizeof(*taken)->small && memory->device == NULL;
    TRY(is_small ? take_small(memory, taken) : take_from_chunk(memory, bytes, taken));
    block_charge(*taken, sizeof **taken + bytes);
    return WEFT_OK;
}

weft_status arena_adopt(arena *memory, weft_value *result, block **taken)
{
    block *fresh = new_block(memory);
    if (fresh == NULL) {
        weft_value_release(result);
        return OUT_OF_MEMORY;
    }
    fresh->references = 1;
    fresh->data = weft_value_data(result);
    fresh->result = result;
    *taken = fresh;
    return WEFT_OK;
}

/* Joins the gap on its right to a gap. */
static void join_right(block *gap)
{
    block *right = gap->right;
    gap->size += right->size;
    gap->right = right->right;
    if (gap->right != NULL) {
        gap->right->left = gap;
    }
    remove_gap(right);
    retire_block(right);
}

static void return_to_chunk(block *used)
{
    poison(used);
    add_gap(used);
    if (used->right != NULL && used->right->references == 0) {
        join_right(used);
    }
    if (used->left != NULL && used->left->references == 0) {
        join_right(used->left);
    }
}

static void drop_result(block *used)
{
    used->is_bound = false;
    weft_value_release(used->result);
    used->result = NULL;
    retire_block(used);
}

void block_release(block *used)
{
    if (used->references > 1) {
        used->references--;
        return;
    }
    used->home->charged -= used->charged;
    used->charged = 0;
    if (used->finish != NULL) {
        used->finish(used);
        used->finish = NULL;
    }
    if (used->result != NULL && used->home->device != NULL) {
        used->next = used->home->awaited;
        used->home->awaited = used;
    } else if (used->result != NULL) {
        drop_result(used);
    } else if (used->size == 0) {
        retire_block(used);
    } else {
        return_to_chunk(used);
    }
}

static void drop_awaited(arena *memory)
{
    while (memory->awaited != NULL) {
        block *used = memory->awaited;
        memory->awaited = used->next;
        drop_result(used);
    }
}

/* With every block released, each gap is a whole chunk. */
static void free_chunks(arena *memory)
{
    while (memory->gaps != NULL) {
        block *chunk = memory->gaps;
        memory->gaps = chunk->next;
        if (memory->device != NULL) {
            memory->device->module->device.free(memory->device->instance, chunk->data);
        } else {
            free(chunk->data);
        }
        retire_block(chunk);
    }
    memory->chunk_count = 0;
}

void arena_settle(arena *memory)
{
    drop_awaited(memory);
    memory->charged = 0;
    if (memory->chunk_count > 1) {
        free_chunks(memory);
    }
}

void arena_free(arena *memory)
{
    drop_awaited(memory);
    free_chunks(memory);
    memory->total_bytes = 0;
    while (memory->spare != NULL) {
        block *spare = memory->spare;
        memory->spare = spare->next;
        free(spare);
    }
}
