/* A GPU, shared by all the sessions of a process that use it. */
#ifndef CUDA_DEVICE_H
#define CUDA_DEVICE_H

#include <cuda.h>

#include "providers/cuda/pool.h"

typedef struct cuda_device {
    int number;
    unsigned int multiprocessors;
    CUcontext context; /* the primary one, which other libraries use too */
    memory_pool pool;

    pthread_mutex_t lock; /* for the idle streams */
    struct run_stream *idle_streams;
    size_t idle_stream_count;

    size_t references;
    struct cuda_device *next;
} cuda_device;

/* NULL if the driver works and has a device, or why not. */
const char *driver_problem(void);

/* The last to close a device gives back its idle memory and streams. */
weft_status device_open(int number, cuda_device **device);
void device_close(cuda_device *device);

/*
 * Every call to CUDA lies between these two. They swap the driver's context, since restoring with
 * cudaSetDevice() would make a context, of hundreds of megabytes, on a device that nobody uses.
 * device_leave() returns `status`, or else how the swap went.
 */
weft_status device_enter(const cuda_device *device, CUcontext *callers);
weft_status device_leave(const cuda_device *device, CUcontext callers, weft_status status);

#endif
