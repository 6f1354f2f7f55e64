/* The life of a stream. */
#include "providers/cuda/run_stream.h"

#define MOST_IDLE_STREAMS 8

static void destroy(run_stream *unused)
{
    if (unused->blas != NULL) {
        cublasStatus_t status = blas.destroy(unused->blas);
        if (status != CUBLAS_STATUS_SUCCESS) {
            host->log(WEFT_LOG_WARNING, "cuda: cannot stop cuBLAS: %s", blas.status_string(status));
        }
    }
    if (unused->stream.queue != NULL) {
        warn_cuda(cudaStreamDestroy(unused->stream.queue), "destroy a stream");
    }
    if (unused->pinned != NULL) {
        warn_cuda(cudaFreeHost(unused->pinned), "free pinned memory");
    }
    host->free(unused);
}

static weft_status start(run_stream *fresh)
{
    /*
     * A blocking stream: its work follows all that was given to the default stream, which is where
     * PyTorch, unless told otherwise, is still writing an input or reading an earlier output.
     */
    cudaStream_t queue = NULL;
    TRY(check_cuda(cudaStreamCreateWithFlags(&queue, cudaStreamDefault), "create a stream"));
    fresh->stream.queue = queue;

    /* On a 64-bit system, the device sees mapped memory at the host's address. */
    void *pinned = NULL;
    TRY(check_cuda(cudaHostAlloc(&pinned, sizeof(pinned_memory), cudaHostAllocMapped),
                   "allocate pinned memory"));
    fresh->pinned = pinned;
    fresh->pinned->fault = (fault_record){0};
    return WEFT_OK;
}

static run_stream *take_idle(cuda_device *device)
{
    pthread_mutex_lock(&device->lock);
    run_stream *idle = device->idle_streams;
    if (idle != NULL) {
        device->idle_streams = idle->next_idle;
        device->idle_stream_count--;
    }
    pthread_mutex_unlock(&device->lock);
    return idle;
}

static bool keep_idle(cuda_device *device, run_stream *unused)
{
    pthread_mutex_lock(&device->lock);
    bool has_room = device->idle_stream_count < MOST_IDLE_STREAMS;
    if (has_room) {
        unused->next_idle = device->idle_streams;
        device->idle_streams = unused;
        device->idle_stream_count++;
    }
    pthread_mutex_unlock(&device->lock);
    return has_room;
}

weft_status stream_take(cuda_device *device, cuda_stream **stream)
{
    run_stream *taken = take_idle(device);
    if (taken == NULL) {
        taken = host->allocate(1, sizeof *taken);
        if (taken == NULL) {
            return WEFT_ERROR_MEMORY;
        }
        taken->stream.multiprocessors = device->multiprocessors;
        weft_status status = start(taken);
        if (status != WEFT_OK) {
            destroy(taken);
            return status;
        }
    }
    *stream = &taken->stream;
    return WEFT_OK;
}

void stream_give_back(cuda_device *device, cuda_stream *stream)
{
    /* The host has waited, unless it gave up half-way. Such a stream is not worth cleaning. */
    run_stream *unused = (run_stream *)stream;
    if (unused->staged_bytes > 0 || unused->site_count > 0) {
        warn_cuda(cudaStreamSynchronize(stream->queue), "finish a stream's work");
        destroy(unused);
    } else if (!keep_idle(device, unused)) {
        destroy(unused);
    }
}

void destroy_idle_streams(cuda_device *device)
{
    for (run_stream *idle = take_idle(device); idle != NULL; idle = take_idle(device)) {
        destroy(idle);
    }
}

static weft_status configure_blas(cublasHandle_t handle, cudaStream_t queue)
{
    cublasMath_t mode = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    TRY(check_blas(blas.set_stream(handle, queue), "give cuBLAS its stream"));
    return check_blas(blas.set_math_mode(handle, mode), "set cuBLAS's precision");
}

weft_status stream_blas(cuda_stream *stream, cublasHandle_t *handle)
{
    run_stream *whole = (run_stream *)stream;
    if (whole->blas == NULL) {
        cublasHandle_t fresh = NULL;
        TRY(check_blas(blas.create(&fresh), "start cuBLAS"));
        weft_status status = configure_blas(fresh, stream->queue);
        if (status != WEFT_OK) {
            (void)blas.destroy(fresh);
            return status;
        }
        whole->blas = fresh;
    }
    *handle = whole->blas;
    return WEFT_OK;
}
