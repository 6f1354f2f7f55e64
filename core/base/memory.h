/* Checked allocation. Whatever returns NULL here has set the thread's error message. */
#ifndef CORE_BASE_MEMORY_H
#define CORE_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#include <weft/weft.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MEMORY_ALIGNMENT 64

/* Zeroed. Free these four with free(). */
void *memory_new(size_t count, size_t size);

/* Aligned to MEMORY_ALIGNMENT, and not cleared. */
void *memory_aligned(size_t bytes);

/* The same for what may be large and is used whole, and so is worth the fewer faults and misses. */
void *memory_on_huge_pages(size_t bytes);

char *memory_text(const char *text);

/* Makes room for `needed` items in the heap array at `*items`, which is a pointer to a pointer. */
weft_status memory_reserve(void *items, size_t *capacity, size_t needed, size_t size);

/* Small allocations that are freed together. A zeroed region is empty. */
typedef struct region {
    struct region_chunk *chunks;
    char *next;
    size_t left;
} region;

/* Zeroed, and aligned for any C type. */
void *region_new(region *memory, size_t count, size_t size);
void *region_copy(region *memory, const void *items, size_t count, size_t size);
char *region_text(region *memory, const char *text);
char *region_format(region *memory, const char *format, ...) WEFT_PRINTF(2, 3);
void region_free(region *memory);

#endif
