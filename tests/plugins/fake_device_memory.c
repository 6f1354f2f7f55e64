#include "tests/plugins/fake_device.h"

#include <string.h>

/* No process has addresses with this bit, so a stray read through a device pointer faults. */
#define DEVICE_BIT ((uintptr_t)1 << 54)

/* A copy to the host arrives only when the stream is synchronised, as on a real device. */
typedef struct late_copy {
    struct late_copy *next;
    void *to;
    size_t bytes;
    char elements[];
} late_copy;

typedef struct stream {
    late_copy *pending;
} stream;

fake_device_counters fake_device_count;

void *device_address(const void *pointer)
{
    return (void *)((uintptr_t)pointer ^ DEVICE_BIT); // NOLINT(performance-no-int-to-ptr)
}

static weft_status allocate(void *instance, size_t bytes, void **memory)
{
    const size_t *limit = instance;
    if (bytes > *limit) {
        return host->fail(WEFT_ERROR_MEMORY, "the device has no room for %zu bytes", bytes);
    }
    void *real = host->allocate(bytes, 1);
    if (real == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    fake_device_count.live_allocations++;
    *memory = device_address(real);
    return WEFT_OK;
}

static void release(void *instance, void *memory)
{
    (void)instance;
    fake_device_count.live_allocations--;
    host->free(device_address(memory));
}

static weft_status copy(void *instance, void *queue, void *to, const void *from, size_t bytes,
                        weft_direction direction)
{
    (void)instance;
    fake_device_count.copies[direction]++;
    fake_device_count.bytes[direction] += bytes;
    if (direction != WEFT_TO_HOST) {
        memcpy(device_address(to), direction == WEFT_TO_DEVICE ? from : device_address(from),
               bytes);
        return WEFT_OK;
    }
    late_copy *late = host->allocate(1, sizeof *late + bytes);
    if (late == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    *late = (late_copy){((stream *)queue)->pending, to, bytes};
    memcpy(late->elements, device_address(from), bytes);
    ((stream *)queue)->pending = late;
    return WEFT_OK;
}

static weft_status synchronize(void *instance, void *queue)
{
    (void)instance;
    stream *self = queue;
    while (self->pending != NULL) {
        late_copy *late = self->pending;
        self->pending = late->next;
        memcpy(late->to, late->elements, late->bytes);
        host->free(late);
    }
    return WEFT_OK;
}

static weft_status create_stream(void *instance, void **queue)
{
    (void)instance;
    *queue = host->allocate(1, sizeof(stream));
    if (*queue == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    fake_device_count.live_streams++;
    return WEFT_OK;
}

static void destroy_stream(void *instance, void *queue)
{
    (void)instance;
    fake_device_count.live_streams--;
    host->free(queue);
}

const weft_device fake_device = {
    .size = sizeof fake_device,
    .allocate = allocate,
    .free = release,
    .copy = copy,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .synchronize = synchronize,
};
