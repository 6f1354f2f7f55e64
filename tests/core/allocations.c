#include "tests/core/allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <malloc.h>
#include <stdio.h>

enum {
    OWN_FRAMES = 2,
    FRAMES = OWN_FRAMES + 8,
    CHAIN_BITS = 1 << 24
};

/* These may crash or exit when an allocation of their own fails, so none does. */
static const char *const frail_libraries[] = {
    "/ld-linux", "/libarchive.", "/libopenblas", "/libsndfile.", "/libsoxr.",
};

atomic_size_t allocations;

static _Thread_local struct {
    bool is_running;
    bool may_fail;
    allocation_choice choice;
    size_t count;  /* in this round */
    size_t spared; /* the number of the last that failed */
    size_t rounds;
    bool has_failed;
    void *frames[FRAMES];
    int frame_count;
} sweep;

/* A library may have called strdup() or the like, so this looks at a few callers. */
static bool is_called_by(const char *library)
{
    for (int i = OWN_FRAMES; i < OWN_FRAMES + 3 && i < sweep.frame_count; i++) {
        Dl_info place;
        if (dladdr(sweep.frames[i], &place) && strstr(place.dli_fname, library) != NULL) {
            return true;
        }
    }
    return false;
}

static bool must_succeed(size_t size)
{
    for (size_t i = 0; i < sizeof frail_libraries / sizeof *frail_libraries; i++) {
        if (is_called_by(frail_libraries[i])) {
            return true;
        }
    }
    /* jansson doubles the buffer for a long token. If that fails, it drops a byte or aborts. */
    return size >= 32 && (size & (size - 1)) == 0 && is_called_by("/libjansson.");
}

static bool is_new_chain(void)
{
    static unsigned char seen[CHAIN_BITS / 8];
    uint64_t hash = 0;
    for (int i = OWN_FRAMES; i < sweep.frame_count; i++) {
        hash = (hash ^ (uintptr_t)sweep.frames[i]) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    hash %= CHAIN_BITS;
    bool is_new = !(seen[hash / 8] & 1U << hash % 8);
    seen[hash / 8] |= 1U << hash % 8;
    return is_new;
}

/* The sanitizers allocate before they are ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

UNCHECKED __attribute__((noinline)) static bool is_refused(size_t size)
{
    allocations++;
    if (!sweep.may_fail || sweep.has_failed || ++sweep.count <= sweep.spared) {
        return false;
    }
    sweep.frame_count = backtrace(sweep.frames, FRAMES);
    sweep.has_failed = (is_new_chain() || sweep.choice == EACH_ALLOCATION) && !must_succeed(size);
    if (sweep.has_failed) {
        sweep.spared = sweep.count;
        errno = ENOMEM;
    }
    return sweep.has_failed;
}

bool fail_next_allocation(allocation_choice choice)
{
    static bool has_ever_failed;
    has_ever_failed |= sweep.has_failed;
    if (sweep.is_running && !sweep.has_failed) {
        bool has_tested = choice == EACH_NEW_CALLER ? has_ever_failed : sweep.rounds > 1;
        memset(&sweep, 0, sizeof sweep);
        expect(has_tested);
        return false;
    }
    (void)weft_fail(WEFT_OK, "none in this round");
    sweep.may_fail = false;
    (void)backtrace(sweep.frames, 1); /* its first call loads a library, which dlopen cannot nest */
    sweep.choice = getenv("WEFT_TEST_EACH_ALLOCATION") != NULL ? EACH_ALLOCATION : choice;
    sweep.count = 0;
    sweep.rounds++;
    sweep.has_failed = false;
    sweep.is_running = sweep.may_fail = true;
    return true;
}

void fail_allocation(size_t number)
{
    sweep.spared = number - 1;
    (void)fail_next_allocation(EACH_ALLOCATION);
}

void allocations_may_fail(bool may_fail)
{
    sweep.may_fail = may_fail && sweep.is_running;
}

bool allocation_has_failed(void)
{
    return sweep.has_failed;
}

bool went_through(weft_status status)
{
    bool is_right = status == WEFT_OK || (status == WEFT_ERROR_MEMORY && sweep.has_failed &&
                                          strstr(weft_last_error(), "memory") != NULL);
    if (!is_right) {
        backtrace_symbols_fd(sweep.frames, sweep.has_failed ? sweep.frame_count : 0, STDERR_FILENO);
        memset(&sweep, 0, sizeof sweep);
        fail_msg("status %d after that allocation failed: %s", status, weft_last_error());
    }
    return status == WEFT_OK;
}

/* ---- The allocator ---- */

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

/* LeakSanitizer spares what the dynamic linker keeps, if tail calls show it that caller. */
#ifdef __SANITIZE_ADDRESS__
#pragma GCC optimize("O2")
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);

UNCHECKED WEFT_EXPORT void *malloc(size_t size)
{
    return is_refused(size) ? NULL : REAL(malloc)(size);
}

UNCHECKED WEFT_EXPORT void *calloc(size_t count, size_t size)
{
    return is_refused(size) ? NULL : REAL(calloc)(count, size);
}

UNCHECKED WEFT_EXPORT void *realloc(void *old, size_t size)
{
    return is_refused(size) ? NULL : REAL(realloc)(old, size);
}

WEFT_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return is_refused(size) ? NULL : REAL(memalign)(alignment, size);
}

WEFT_EXPORT int posix_memalign(void **memory, size_t alignment, size_t size)
{
    void *made = is_refused(size) ? NULL : REAL(memalign)(alignment, size);
    if (made == NULL) {
        return ENOMEM;
    }
    *memory = made;
    return 0;
}

/* The sanitizers' own versions of these three would not come through the functions above. */

WEFT_EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(old, bytes);
}

WEFT_EXPORT char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy != NULL ? memcpy(copy, text, length) : NULL;
}

WEFT_EXPORT char *strdup(const char *text)
{
    return strndup(text, strlen(text));
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
