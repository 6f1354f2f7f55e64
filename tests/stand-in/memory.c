/*
 * Device memory is one reservation, which has no access rights except while queued work runs. So
 * host code that follows a device pointer crashes, as it would on a GPU.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/stand-in/stand_in.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

#define RESERVED_BYTES ((size_t)8 << 30)
#define GUARD_BYTES 256 /* at least, after each allocation */

/* A smaller word is taken for a number. Heaps, stacks and libraries all lie higher. */
#define LOWEST_POINTER ((uintptr_t)0x5 << 44)

typedef struct allocation {
    unsigned char *start;
    size_t bytes;
    size_t span; /* with the guard, in whole pages */
    int device;
    struct allocation *next;
} allocation;

static unsigned char *reserved;
static size_t reach; /* how much of the reservation has ever been used */
static size_t capacity = RESERVED_BYTES;
static allocation *on_devices; /* by address */
static allocation *pinned;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static unsigned char poison_at(size_t offset)
{
    return offset % 2 == 0 ? 0xff : 0x7f;
}

void stand_in_poison(void *memory, size_t bytes)
{
    unsigned char *start = memory;
    size_t done = 0;
    for (; done < bytes && done < 2; done++) {
        start[done] = poison_at(done);
    }
    for (; done < bytes; done *= 2) {
        memcpy(start + done, start, done < bytes - done ? done : bytes - done);
    }
}

static void protect(void *start, size_t bytes, bool exposed)
{
    if (bytes > 0 && mprotect(start, bytes, exposed ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
        abort();
    }
}

void stand_in_expose_memory(bool exposed)
{
    protect(reserved, reach, exposed);
}

void stand_in_set_capacity(size_t bytes)
{
    stand_in_lock();
    capacity = bytes > 0 ? bytes : RESERVED_BYTES;
    stand_in_unlock();
}

/* ---- Whose memory it is ---- */

/* The device of the allocation that holds the range, or -1. */
static int owner_in(allocation *const *list, uintptr_t start, size_t bytes)
{
    stand_in_lock();
    const allocation *found = *list;
    while (found != NULL && (start - (uintptr_t)found->start > found->bytes ||
                             bytes > (uintptr_t)found->start + found->bytes - start)) {
        found = found->next;
    }
    int device = found != NULL ? found->device : -1;
    stand_in_unlock();
    return device;
}

bool stand_in_is_device_memory(const void *memory, size_t bytes)
{
    int owner = owner_in(&on_devices, (uintptr_t)memory, bytes);
    return owner >= 0 && owner == stand_in_current_device();
}

bool stand_in_is_pinned_memory(const void *memory, size_t bytes)
{
    return owner_in(&pinned, (uintptr_t)memory, bytes) >= 0;
}

bool stand_in_is_foreign_pointer(uintptr_t word)
{
    if (word < LOWEST_POINTER || word >> 48 != 0 ||
        owner_in(&on_devices, word, 0) == stand_in_current_device() ||
        owner_in(&pinned, word, 0) >= 0) {
        return false;
    }
    unsigned char is_resident = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): only asks whether the page is mapped */
    return mincore((void *)(word / page_size() * page_size()), 1, &is_resident) == 0;
}

/* ---- Device memory ---- */

static size_t available_bytes(void)
{
    return capacity > stand_in_counted.bytes_held ? capacity - stand_in_counted.bytes_held : 0;
}

static cudaError_t allocate(void **memory, size_t bytes)
{
    if (reserved == NULL) {
        reserved = mmap(NULL, RESERVED_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (reserved == MAP_FAILED) {
            abort();
        }
    }
    if (bytes > available_bytes()) {
        return cudaErrorMemoryAllocation;
    }
    size_t span = (bytes + GUARD_BYTES + page_size() - 1) / page_size() * page_size();
    size_t offset = 0;
    allocation **link = &on_devices;
    for (; *link != NULL && reserved + offset + span > (*link)->start; link = &(*link)->next) {
        offset = (size_t)((*link)->start - reserved) + (*link)->span;
    }
    allocation *fresh = offset + span <= RESERVED_BYTES ? malloc(sizeof *fresh) : NULL;
    if (fresh == NULL) {
        return cudaErrorMemoryAllocation;
    }
    *fresh = (allocation){reserved + offset, bytes, span, stand_in_current_device(), *link};
    *link = fresh;
    reach = offset + span > reach ? offset + span : reach;

    ASAN_UNPOISON_MEMORY_REGION(fresh->start, span);
    protect(fresh->start, span, true);
    stand_in_poison(fresh->start, span);
    protect(fresh->start, span, false);
    ASAN_POISON_MEMORY_REGION(fresh->start + bytes, span - bytes);
    stand_in_counted.allocations++;
    stand_in_counted.bytes_held += bytes;
    *memory = fresh->start;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    cudaError_t error = stand_in_enter(__func__);
    if (error == cudaSuccess) {
        stand_in_lock();
        error = allocate(memory, bytes);
        stand_in_unlock();
    }
    return error;
}

/* Freeing waits for all work, as the real one does. NULL if `memory` starts no allocation. */
static allocation *remove_from(allocation **link, const void *memory)
{
    stand_in_finish_all_work();
    while (*link != NULL && (*link)->start != memory) {
        link = &(*link)->next;
    }
    allocation *found = *link;
    if (found != NULL) {
        *link = found->next;
    }
    return found;
}

static cudaError_t release(allocation *unused)
{
    ASAN_UNPOISON_MEMORY_REGION(unused->start, unused->span);
    protect(unused->start, unused->span, true);
    bool is_intact = true;
    for (size_t i = unused->bytes; i < unused->span; i++) {
        is_intact &= unused->start[i] == poison_at(i);
    }
    protect(unused->start, unused->span, false);
    (void)madvise(unused->start, unused->span, MADV_DONTNEED);
    ASAN_POISON_MEMORY_REGION(unused->start, unused->span);
    stand_in_counted.bytes_held -= unused->bytes;
    free(unused);
    return is_intact ? cudaSuccess : stand_in_misuse("a kernel wrote past the end of its memory");
}

cudaError_t cudaFree(void *memory)
{
    cudaError_t injected = stand_in_enter(__func__);
    stand_in_lock();
    allocation *found = remove_from(&on_devices, memory);
    cudaError_t error =
        found != NULL ? release(found) : stand_in_misuse("cudaFree of unknown %p", memory);
    stand_in_unlock();
    return error != cudaSuccess ? error : injected;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    stand_in_lock();
    *available = available_bytes();
    *total = capacity;
    stand_in_unlock();
    return stand_in_enter(__func__);
}

/* ---- Pinned memory ---- */

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned int flags)
{
    cudaError_t error =
        flags > cudaHostAllocMapped ? cudaErrorInvalidValue : stand_in_enter(__func__);
    if (error != cudaSuccess) {
        return error;
    }
    allocation *fresh = malloc(sizeof *fresh);
    unsigned char *start = malloc(bytes);
    if (fresh == NULL || start == NULL) {
        free(fresh);
        free(start);
        return cudaErrorMemoryAllocation;
    }
    stand_in_poison(start, bytes);
    stand_in_lock();
    *fresh = (allocation){start, bytes, bytes, stand_in_current_device(), pinned};
    pinned = fresh;
    stand_in_unlock();
    *memory = start;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory)
{
    cudaError_t injected = stand_in_enter(__func__);
    stand_in_lock();
    allocation *found = remove_from(&pinned, memory);
    stand_in_unlock();
    if (found == NULL) {
        return stand_in_misuse("cudaFreeHost of unknown %p", memory);
    }
    free(found->start);
    free(found);
    return injected;
}
