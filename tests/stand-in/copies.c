/* Copies and fills. Both ends are checked, and the host's must be pinned. */
#include <string.h>

#include "tests/stand-in/stand_in.h"

typedef struct transfer {
    void *to;
    const void *from; /* or NULL, to fill with `byte` */
    int byte;
    size_t bytes;
} transfer;

static void run_transfer(const void *arguments)
{
    const transfer *job = arguments;
    if (job->from != NULL) {
        memcpy(job->to, job->from, job->bytes);
    } else {
        memset(job->to, job->byte, job->bytes);
    }
}

static bool lies_on(bool host, const void *memory, size_t bytes)
{
    return host ? stand_in_is_pinned_memory(memory, bytes)
                : stand_in_is_device_memory(memory, bytes);
}

static void count_copy(enum cudaMemcpyKind kind, size_t bytes)
{
    stand_in_lock();
    if (kind == cudaMemcpyHostToDevice) {
        stand_in_counted.copies_to_device++;
        stand_in_counted.bytes_to_device += bytes;
    } else if (kind == cudaMemcpyDeviceToHost) {
        stand_in_counted.copies_to_host++;
        stand_in_counted.bytes_to_host += bytes;
    } else {
        stand_in_counted.copies_within++;
    }
    stand_in_unlock();
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    cudaError_t error = stand_in_enter(__func__);
    if (error != cudaSuccess) {
        return error;
    }
    if (!lies_on(kind == cudaMemcpyDeviceToHost, to, bytes) ||
        !lies_on(kind == cudaMemcpyHostToDevice, from, bytes)) {
        return stand_in_misuse("a copy of kind %d and %zu bytes has an end in the wrong memory",
                               (int)kind, bytes);
    }
    if ((uintptr_t)to < (uintptr_t)from + bytes && (uintptr_t)from < (uintptr_t)to + bytes) {
        return stand_in_misuse("the ends of a copy of %zu bytes overlap", bytes);
    }
    count_copy(kind, bytes);
    transfer job = {.to = to, .from = from, .bytes = bytes};
    return stand_in_enqueue(stream, run_transfer, &job, sizeof job);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream)
{
    cudaError_t error = stand_in_enter(__func__);
    if (error != cudaSuccess) {
        return error;
    }
    if (!stand_in_is_device_memory(to, bytes)) {
        return stand_in_misuse("a fill of %zu bytes is not within device memory", bytes);
    }
    transfer job = {.to = to, .byte = byte, .bytes = bytes};
    return stand_in_enqueue(stream, run_transfer, &job, sizeof job);
}
