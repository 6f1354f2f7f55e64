/* The whole of a stream, of which kernels see the first part. Callers make the device current. */
#ifndef CUDA_RUN_STREAM_H
#define CUDA_RUN_STREAM_H

#include "providers/cuda/blas.h"
#include "providers/cuda/device.h"

#define STAGING_BYTES ((size_t)4 << 20)
#define MOST_DOWNLOADS 16
#define MOST_FAULT_SITES 1024

/* Host memory that the device reaches by itself. */
typedef struct pinned_memory {
    unsigned char staging[STAGING_BYTES];
    fault_record fault;
} pinned_memory;

/* Bytes that will have reached the staging buffer by the next wait. */
typedef struct download {
    void *to;
    const void *staged;
    size_t bytes;
} download;

typedef struct fault_meaning {
    const char *node;
    const char *format;
} fault_meaning;

typedef struct run_stream {
    cuda_stream stream; /* first, so that both have one address */
    cublasHandle_t blas;
    pinned_memory *pinned;
    const char *node; /* whose kernel is running, as errors name it */
    struct run_stream *next_idle;

    /* Since the last wait. When one of these is full, the stream waits early. */
    size_t staged_bytes;
    size_t download_count;
    download downloads[MOST_DOWNLOADS];
    unsigned int site_count;
    fault_meaning sites[MOST_FAULT_SITES];
} run_stream;

/* Pinned memory and a cuBLAS handle take milliseconds to make, so a device keeps some streams. */
weft_status stream_take(cuda_device *device, cuda_stream **stream);
void stream_give_back(cuda_device *device, cuda_stream *stream);
void destroy_idle_streams(cuda_device *device);

/* As stream_download(), but `to` is written as late as the next wait. */
weft_status stream_start_download(cuda_stream *stream, void *to, const void *from, size_t bytes);

#endif
