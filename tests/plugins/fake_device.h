/* A provider with memory that host code cannot read, a few kernels and a partition compiler. */
#ifndef TESTS_FAKE_DEVICE_H
#define TESTS_FAKE_DEVICE_H

#include <stdatomic.h>

#include <weft/provider.h>

/* Exported under this name, for tests to read. */
typedef struct fake_device_counters {
    atomic_size_t copies[3]; /* by weft_direction */
    atomic_size_t bytes[3];
    atomic_size_t live_allocations;
    atomic_size_t live_streams;
    atomic_size_t packs;
} fake_device_counters;

extern WEFT_EXPORT fake_device_counters fake_device_count;

extern const weft_host *host;
extern const weft_device fake_device;
extern const weft_compiler fake_compiler;

/* The real address behind a device pointer. Given a host pointer, it makes one that faults. */
void *device_address(const void *pointer);

#endif
