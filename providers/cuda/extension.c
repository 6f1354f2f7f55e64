/* The host calls from any thread, so each of these makes the device current around its work. */
#include "providers/cuda/extension.h"

#include "providers/cuda/ops/copy.h"
#include "providers/cuda/run_stream.h"

static cuda_device *device_of(void *instance)
{
    return ((cuda_instance *)instance)->device;
}

static weft_status allocate(void *instance, size_t bytes, void **memory)
{
    cuda_device *device = device_of(instance);
    CUcontext callers = NULL;
    TRY(device_enter(device, &callers));
    return device_leave(device, callers, pool_take(&device->pool, instance, bytes, memory));
}

static void free_memory(void *instance, void *memory)
{
    cuda_device *device = device_of(instance);
    CUcontext callers = NULL;
    if (device_enter(device, &callers) == WEFT_OK) {
        pool_give_back(&device->pool, instance, memory);
        (void)device_leave(device, callers, WEFT_OK);
    }
}

static weft_status copy(void *instance, void *stream, void *to, const void *from, size_t bytes,
                        weft_direction direction)
{
    static weft_status (*const ways[])(cuda_stream *, void *, const void *, size_t) = {
        [WEFT_TO_DEVICE] = stream_upload,
        [WEFT_TO_HOST] = stream_start_download,
        [WEFT_WITHIN_DEVICE] = stream_copy,
    };
    CUcontext callers = NULL;
    TRY(device_enter(device_of(instance), &callers));
    return device_leave(device_of(instance), callers, ways[direction](stream, to, from, bytes));
}

static weft_status create_stream(void *instance, void **stream)
{
    cuda_device *device = device_of(instance);
    CUcontext callers = NULL;
    TRY(device_enter(device, &callers));
    cuda_stream *taken = NULL;
    weft_status status = stream_take(device, &taken);
    *stream = taken;
    return device_leave(device, callers, status);
}

static void destroy_stream(void *instance, void *stream)
{
    cuda_device *device = device_of(instance);
    CUcontext callers = NULL;
    if (device_enter(device, &callers) == WEFT_OK) {
        stream_give_back(device, stream);
        (void)device_leave(device, callers, WEFT_OK);
    }
}

static weft_status synchronize(void *instance, void *stream)
{
    CUcontext callers = NULL;
    TRY(device_enter(device_of(instance), &callers));
    return device_leave(device_of(instance), callers, stream_wait(stream));
}

static weft_status copy_between_views(void *instance, void *stream, const weft_tensor *to,
                                      const weft_tensor *from)
{
    CUcontext callers = NULL;
    TRY(device_enter(device_of(instance), &callers));
    return device_leave(device_of(instance), callers, copy_view(stream, to, from));
}

static int32_t number(void *instance)
{
    return device_of(instance)->number;
}

static weft_status synchronize_device(void *instance)
{
    CUcontext callers = NULL;
    TRY(device_enter(device_of(instance), &callers));
    weft_status status = check_cuda(cudaDeviceSynchronize(), "finish the work on the device");
    return device_leave(device_of(instance), callers, status);
}

const weft_device device_extension = {
    .size = sizeof(weft_device),
    .allocate = allocate,
    .free = free_memory,
    .copy = copy,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .synchronize = synchronize,
    .copy_view = copy_between_views,
    .number = number,
    .synchronize_device = synchronize_device,
};

weft_status upload_now(cuda_instance *instance, void *to, const void *from, size_t bytes)
{
    cuda_stream *stream = NULL;
    TRY(stream_take(instance->device, &stream));
    weft_status status = stream_upload(stream, to, from, bytes);
    if (status == WEFT_OK) {
        status = stream_wait(stream);
    }
    stream_give_back(instance->device, stream);
    return status;
}
