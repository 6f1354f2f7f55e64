/*
 * A stream's work waits in a queue until that very stream is synchronised. A result that is read
 * too soon is therefore not there yet, and a buffer that is reused too soon gives its new contents.
 */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "tests/stand-in/stand_in.h"

/* As on a GPU, a full queue makes its caller wait. */
#define MOST_QUEUED 4096

typedef struct queued {
    struct queued *next;
    void (*work)(const void *arguments);
    alignas(max_align_t) unsigned char arguments[];
} queued;

struct CUstream_st {
    int device;
    bool is_blocking; /* it takes turns with the default stream */
    queued *first;
    queued *last;
    size_t length;
    struct CUstream_st *next;
};

static struct CUstream_st default_stream;
static cudaStream_t streams;
bool stand_in_is_working;

static void finish_work(cudaStream_t stream)
{
    if (stream->first == NULL) {
        return;
    }
    stand_in_is_working = true;
    stand_in_expose_memory(true);
    while (stream->first != NULL) {
        queued *item = stream->first;
        stream->first = item->next;
        item->work(item->arguments);
        free(item);
    }
    stream->length = 0;
    stand_in_expose_memory(false);
    stand_in_is_working = false;
}

void stand_in_finish_all_work(void)
{
    finish_work(&default_stream);
    for (cudaStream_t stream = streams; stream != NULL; stream = stream->next) {
        finish_work(stream);
    }
}

/* NULL after a misuse. */
static cudaStream_t find_stream(cudaStream_t given)
{
    if (given == NULL) {
        return &default_stream;
    }
    cudaStream_t stream = streams;
    while (stream != NULL && stream != given) {
        stream = stream->next;
    }
    if (stream == NULL || stream->device != stand_in_current_device()) {
        stand_in_misuse("a stream is used that is not one of the current device's");
        return NULL;
    }
    return stream;
}

/* The default stream and the blocking ones each wait for what the others were given earlier. */
static void take_turn(cudaStream_t stream)
{
    if (stream->is_blocking) {
        finish_work(&default_stream);
    }
    for (cudaStream_t other = streams; other != NULL; other = other->next) {
        if (stream == &default_stream && other->is_blocking) {
            finish_work(other);
        }
    }
}

static cudaError_t append(cudaStream_t stream, void (*work)(const void *arguments),
                          const void *arguments, size_t size)
{
    take_turn(stream);
    if (stream->length == MOST_QUEUED) {
        finish_work(stream);
    }
    queued *item = malloc(sizeof *item + size);
    if (item == NULL) {
        return cudaErrorMemoryAllocation;
    }
    item->next = NULL;
    item->work = work;
    memcpy(item->arguments, arguments, size);
    *(stream->first == NULL ? &stream->first : &stream->last->next) = item;
    stream->last = item;
    stream->length++;
    return cudaSuccess;
}

cudaError_t stand_in_enqueue(cudaStream_t stream, void (*work)(const void *arguments),
                             const void *arguments, size_t size)
{
    stand_in_lock();
    cudaStream_t found = find_stream(stream);
    cudaError_t error = found != NULL ? append(found, work, arguments, size) : cudaErrorUnknown;
    stand_in_unlock();
    return error;
}

/* ---- Their life ---- */

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned int flags)
{
    cudaError_t error = stand_in_enter(__func__);
    if (error != cudaSuccess) {
        return error;
    }
    *stream = malloc(sizeof **stream);
    if (*stream == NULL) {
        return cudaErrorMemoryAllocation;
    }
    stand_in_lock();
    **stream = (struct CUstream_st){
        .device = stand_in_current_device(),
        .is_blocking = flags != cudaStreamNonBlocking,
        .next = streams,
    };
    streams = *stream;
    stand_in_counted.streams_held++;
    stand_in_unlock();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    cudaError_t error = stand_in_enter(__func__);
    stand_in_lock();
    if (stream != NULL && find_stream(stream) != NULL) {
        if (stream->first != NULL) {
            error = stand_in_misuse("a stream is destroyed with work that nobody waited for");
        }
        finish_work(stream);
        cudaStream_t *link = &streams;
        while (*link != stream) {
            link = &(*link)->next;
        }
        *link = stream->next;
        free(stream);
        stand_in_counted.streams_held--;
    }
    stand_in_unlock();
    return error;
}

/* An injected failure comes after the work: a real one tells of work that has ended badly. */
static cudaError_t end_wait(const char *function)
{
    stand_in_counted.synchronizations++;
    cudaError_t injected = stand_in_enter(function);
    cudaError_t error = stand_in_late_error();
    stand_in_unlock();
    return error != cudaSuccess ? error : injected;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    stand_in_lock();
    cudaStream_t found = find_stream(stream);
    if (found != NULL) {
        finish_work(found);
    }
    cudaError_t error = end_wait(__func__);
    return found != NULL ? error : cudaErrorUnknown;
}

cudaError_t cudaDeviceSynchronize(void)
{
    stand_in_lock();
    stand_in_finish_all_work();
    return end_wait(__func__);
}
