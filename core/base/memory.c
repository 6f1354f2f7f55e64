#include "core/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/base/error.h"

#define REGION_CHUNK_SIZE ((size_t)32 << 10)
#define HUGE_PAGE_SIZE ((size_t)2 << 20)

/* AddressSanitizer gets each piece of a region alone, so that it can check it, and tests fail it.
 */
#ifdef __SANITIZE_ADDRESS__
#define LARGEST_SHARING_PIECE 0
#else
#define LARGEST_SHARING_PIECE (REGION_CHUNK_SIZE / 4)
#endif

struct region_chunk {
    struct region_chunk *next;
    alignas(max_align_t) char bytes[];
};

static void *exhausted(size_t count, size_t size)
{
    weft_fail(WEFT_ERROR_MEMORY, "out of memory: %.0f bytes were needed",
              (double)count * (double)size);
    return NULL;
}

static bool too_large(size_t count, size_t size)
{
    return size != 0 && count > (size_t)PTRDIFF_MAX / size;
}

void *memory_new(size_t count, size_t size)
{
    if (too_large(count, size)) {
        return exhausted(count, size);
    }
    size_t bytes = count * size;
    void *memory = calloc(1, bytes > 0 ? bytes : 1);
    return memory != NULL ? memory : exhausted(count, size);
}

static void *aligned_to(size_t alignment, size_t bytes)
{
    void *memory = NULL;
    if (too_large(bytes, 1) || posix_memalign(&memory, alignment, bytes > 0 ? bytes : 1)) {
        return exhausted(bytes, 1);
    }
    return memory;
}

void *memory_aligned(size_t bytes)
{
    return aligned_to(MEMORY_ALIGNMENT, bytes);
}

void *memory_on_huge_pages(size_t bytes)
{
    if (bytes < HUGE_PAGE_SIZE) {
        return memory_aligned(bytes);
    }
    void *memory = aligned_to(HUGE_PAGE_SIZE, bytes);
    if (memory != NULL) {
        madvise(memory, bytes - bytes % HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    }
    return memory;
}

char *memory_text(const char *text)
{
    char *copy = strdup(text);
    return copy != NULL ? copy : exhausted(strlen(text) + 1, 1);
}

weft_status memory_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity) {
        return WEFT_OK;
    }
    size_t larger = *capacity * 2 > needed ? *capacity * 2 : needed;
    void *array = NULL;
    memcpy(&array, items, sizeof array);
    array = too_large(larger, size) ? NULL : realloc(array, larger * size);
    if (array == NULL) {
        exhausted(larger, size);
        return OUT_OF_MEMORY;
    }
    memcpy(items, &array, sizeof array);
    *capacity = larger;
    return WEFT_OK;
}

static char *add_chunk(region *memory, size_t bytes)
{
    struct region_chunk *chunk = memory_new(1, sizeof *chunk + bytes);
    if (chunk == NULL) {
        return NULL;
    }
    chunk->next = memory->chunks;
    memory->chunks = chunk;
    return chunk->bytes;
}

void *region_new(region *memory, size_t count, size_t size)
{
    if (too_large(count, size)) {
        return exhausted(count, size);
    }
    const size_t unit = alignof(max_align_t);
    size_t bytes = count * size > 0 ? (count * size + unit - 1) / unit * unit : unit;
    if (bytes > LARGEST_SHARING_PIECE) {
        return add_chunk(memory, bytes);
    }
    if (bytes > memory->left) {
        char *fresh = add_chunk(memory, REGION_CHUNK_SIZE);
        if (fresh == NULL) {
            return NULL;
        }
        memory->next = fresh;
        memory->left = REGION_CHUNK_SIZE;
    }
    char *result = memory->next;
    memory->next += bytes;
    memory->left -= bytes;
    return result;
}

void *region_copy(region *memory, const void *items, size_t count, size_t size)
{
    void *copy = region_new(memory, count, size);
    if (copy != NULL && count > 0) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

char *region_text(region *memory, const char *text)
{
    return region_copy(memory, text, strlen(text) + 1, 1);
}

char *region_format(region *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? exhausted(SIZE_MAX, 1) : region_new(memory, (size_t)length + 1, 1);
    if (text != NULL) {
        va_start(arguments, format);
        (void)vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void region_free(region *memory)
{
    /* The region may lie in one of its own chunks. */
    struct region_chunk *chunk = memory->chunks;
    *memory = (region){0};
    while (chunk != NULL) {
        struct region_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}
