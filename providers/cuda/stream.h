/* A run's queue of work on the device: `stream` in a call. One thread uses it at a time. */
#ifndef CUDA_STREAM_H
#define CUDA_STREAM_H

#include "providers/cuda/check.h"

#define FAULT_VALUES 4

/* Where the first kernel that meets a bad index or length says so. It lies in pinned memory. */
typedef struct fault_record {
    unsigned int site; /* 0 while there is no fault */
    int64_t values[FAULT_VALUES];
} fault_record;

/* A kernel takes one by value, and passes it to report_fault(). */
typedef struct fault_site {
    fault_record *record;
    unsigned int number;
} fault_site;

/* What kernels may read of a stream. run_stream.h has the rest. */
typedef struct cuda_stream {
    cudaStream_t queue;
    unsigned int multiprocessors;
} cuda_stream;

/* `from` has been read when this returns. The device gets the bytes in the stream's order. */
weft_status stream_upload(cuda_stream *stream, void *to, const void *from, size_t bytes);

/* Waits for the bytes, and so for all earlier work. Fails if that has reported a fault. */
weft_status stream_download(cuda_stream *stream, void *to, const void *from, size_t bytes);

/* Within the device. The ranges must not overlap. */
weft_status stream_copy(cuda_stream *stream, void *to, const void *from, size_t bytes);
weft_status stream_zero(cuda_stream *stream, void *to, size_t bytes);

/* Waits for all work, and fails if any has reported a fault. The stream stays usable. */
weft_status stream_wait(cuda_stream *stream);

/*
 * During `run`: a site for the next launch. If its kernel reports a fault, the next wait fails with
 * WEFT_ERROR_ARGUMENT, the node's name and `format`, a static string that takes the reported values
 * in order, each by PRId64.
 */
weft_status stream_fault_site(cuda_stream *stream, const char *format, fault_site *site);

#endif
