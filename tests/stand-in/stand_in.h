/*
 * A stand-in for the CUDA runtime, so that the provider's own source runs without a GPU. It is
 * stricter than the real one, and does every piece of work as late as the rules allow.
 *
 * It has two devices. $STAND_IN_DRIVER set to "none", "old", "no-device" or "old-device" gives
 * such a machine.
 */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <stdbool.h>
#include <stdint.h>

#include <cuda_runtime_api.h>

/* ---- For tests ---- */

typedef struct stand_in_counts {
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t copies_to_device;
    uint64_t copies_to_host;
    uint64_t copies_within;
    uint64_t launches;
    uint64_t synchronizations;
    uint64_t allocations; /* calls of cudaMalloc() */
    uint64_t bytes_held;  /* now, on all devices */
    uint64_t streams_held;
} stand_in_counts;

STAND_IN_API void stand_in_read_counts(stand_in_counts *counts);

/* Makes a function fail once, after `successes` more calls. "" stands for any, and NULL for none.
 */
STAND_IN_API void stand_in_fail(const char *function, long successes, cudaError_t error);

/* Whether that failure is still to come. */
STAND_IN_API bool stand_in_will_fail(void);

/* Sets how many bytes cudaMalloc() may hand out in all. 0 restores the default. */
STAND_IN_API void stand_in_set_capacity(size_t bytes);

/* The calling thread's device, or -1 if it has none. */
STAND_IN_API int stand_in_current_device(void);

/* The last misuse, or NULL. A process that leaves one untaken ends with status 70. */
STAND_IN_API const char *stand_in_take_misuse(void);

/* ---- Between its parts ---- */

/* Prints what a GPU would crash on or silently get wrong. Returns an error with that text. */
cudaError_t stand_in_misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Starts a function that needs a current device. Returns an injected failure, if one is due. */
cudaError_t stand_in_enter(const char *function);

/* Copies the arguments. The work runs at a wait for the stream, with device memory readable. */
cudaError_t stand_in_enqueue(cudaStream_t stream, void (*work)(const void *arguments),
                             const void *arguments, size_t size);

/* Whether the range lies within one allocation: on the current device, or pinned. */
bool stand_in_is_device_memory(const void *memory, size_t bytes);
bool stand_in_is_pinned_memory(const void *memory, size_t bytes);

/* Whether it points to memory that the current device cannot use: the host's, or freed, say. */
bool stand_in_is_foreign_pointer(uintptr_t word);

/* One recursive lock guards everything, and is held while work runs. */
void stand_in_lock(void);
void stand_in_unlock(void);

/* These need the lock. */
extern stand_in_counts stand_in_counted;
extern bool stand_in_is_working;
void stand_in_expose_memory(bool exposed);
void stand_in_finish_all_work(void);

/* The error for a misuse by queued work since the last call. */
cudaError_t stand_in_late_error(void);

/* Fills memory with what is NaN in every floating type and huge in every integer one. */
void stand_in_poison(void *memory, size_t bytes);

#endif
