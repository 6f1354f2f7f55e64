#include "core/runtime/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/runtime/execute.h"

static weft_status device_copy(const arena *space, void *to, const void *from, size_t bytes,
                               weft_direction direction)
{
    const provider *device = space->device;
    if (bytes == 0) {
        return WEFT_OK;
    }
    return device->module->device.copy(device->instance, space->stream, to, from, bytes, direction);
}

weft_status transfer_within(const arena *space, void *to, const void *from, size_t bytes)
{
    if (space->device != NULL) {
        return device_copy(space, to, from, bytes, WEFT_WITHIN_DEVICE);
    }
    memcpy(to, from, bytes);
    return WEFT_OK;
}

weft_status transfer_wait(const arena *space)
{
    const provider *device = space->device;
    if (device == NULL) {
        return WEFT_OK;
    }
    return device->module->device.synchronize(device->instance, space->stream);
}

static weft_status copy_and_wait(provider *device, void *to, const void *from, size_t bytes,
                                 weft_direction direction)
{
    arena space = {.device = device};
    TRY(device->module->device.create_stream(device->instance, &space.stream));
    weft_status status = device_copy(&space, to, from, bytes, direction);
    if (status == WEFT_OK) {
        status = transfer_wait(&space);
    }
    device->module->device.destroy_stream(device->instance, space.stream);
    return status;
}

static weft_status copy_through_host(provider *destination, void *to, provider *source,
                                     const void *from, size_t bytes)
{
    void *staged = memory_aligned(bytes);
    if (staged == NULL) {
        return OUT_OF_MEMORY;
    }
    weft_status status = copy_and_wait(source, staged, from, bytes, WEFT_TO_HOST);
    if (status == WEFT_OK) {
        status = copy_and_wait(destination, to, staged, bytes, WEFT_TO_DEVICE);
    }
    free(staged);
    return status;
}

weft_status transfer_now(provider *destination, void *to, provider *source, const void *from,
                         size_t bytes)
{
    if (destination == NULL && source == NULL) {
        memmove(to, from, bytes);
        return WEFT_OK;
    }
    if (destination == NULL) {
        return copy_and_wait(source, to, from, bytes, WEFT_TO_HOST);
    }
    if (source == NULL || same_memory(source, destination)) {
        return copy_and_wait(destination, to, from, bytes,
                             source == NULL ? WEFT_TO_DEVICE : WEFT_WITHIN_DEVICE);
    }
    return copy_through_host(destination, to, source, from, bytes);
}

weft_status transfer_in(const arena *space, void *to, provider *source, const void *from,
                        size_t bytes)
{
    if (same_memory(source, space->device)) {
        return transfer_within(space, to, from, bytes);
    }
    if (source == NULL) {
        return device_copy(space, to, from, bytes, WEFT_TO_DEVICE);
    }
    TRY(transfer_wait(space));
    return transfer_now(space->device, to, source, from, bytes);
}

weft_status transfer_out(const arena *space, provider *destination, void *to, const void *from,
                         size_t bytes)
{
    if (same_memory(destination, space->device)) {
        return transfer_within(space, to, from, bytes);
    }
    if (destination == NULL) {
        return device_copy(space, to, from, bytes, WEFT_TO_HOST);
    }
    TRY(transfer_wait(space));
    return transfer_now(destination, to, space->device, from, bytes);
}

weft_status transfer_view(const arena *space, const weft_tensor *to, provider *source,
                          const weft_tensor *from)
{
    int32_t outer = from->rank;
    int64_t stretch = 1;
    while (outer > 0 && (from->dims[outer - 1] == 1 || (from->strides[outer - 1] == stretch &&
                                                        to->strides[outer - 1] == stretch))) {
        stretch *= from->dims[--outer];
    }
    const provider *device = space->device;
    if (stretch < (int64_t)from->count && device != NULL && same_memory(source, device) &&
        device->module->device.copy_view != NULL) {
        return device->module->device.copy_view(device->instance, space->stream, to, from);
    }
    int64_t item = (int64_t)tensor_item_size(from);
    for (int64_t done = 0; done < (int64_t)from->count; done += stretch) {
        int64_t rest = done / stretch;
        char *written = to->data;
        const char *read = from->data;
        for (int32_t axis = outer - 1; axis >= 0; axis--) {
            int64_t position = rest % from->dims[axis];
            written += position * to->strides[axis] * item;
            read += position * from->strides[axis] * item;
            rest /= from->dims[axis];
        }
        TRY(transfer_in(space, written, source, read, (size_t)(stretch * item)));
    }
    return WEFT_OK;
}

weft_status transfer_dense(const arena *space, void *to, const weft_tensor *from)
{
    weft_tensor dense;
    TRY(tensor_init(&dense, from->type, (size_t)from->rank, from->dims));
    dense.data = to;
    return transfer_view(space, &dense, space->device, from);
}

static weft_status allocate_like(weft_context *context, const target *output, const slot *input)
{
    tensor_assign(&target_slot(context, output)->tensor, &input->tensor);
    return allocate_target(context, output);
}

weft_status run_dense(weft_context *context, const step *self)
{
    const slot *input = operand_slot(context, &self->inputs[0]);
    slot *output = target_slot(context, &self->outputs[0]);
    if (tensor_is_dense(&input->tensor)) {
        slot_share(output, input);
        return tensor_finish(&output->tensor);
    }
    if (self->kernel != NULL) {
        return execute_kernel(context, self);
    }
    TRY(allocate_like(context, &self->outputs[0], input));
    return transfer_dense(&context->spaces[self->space], output->tensor.data, &input->tensor);
}

/* The step's space is the device's, whichever way it copies. */
weft_status run_copy(weft_context *context, const step *self)
{
    const slot *input = operand_slot(context, &self->inputs[0]);
    const arena *device = &context->spaces[self->space];
    bool to_host = self->outputs[0].space == 0;
    if (input->tensor.rank == RANK_ABSENT) {
        target_slot(context, &self->outputs[0])->tensor.rank = RANK_ABSENT;
        return WEFT_OK;
    }
    TRY(allocate_like(context, &self->outputs[0], input));
    TRY(device_copy(device, target_slot(context, &self->outputs[0])->tensor.data,
                    input->tensor.data, tensor_bytes(&input->tensor),
                    to_host ? WEFT_TO_HOST : WEFT_TO_DEVICE));
    return to_host ? transfer_wait(device) : WEFT_OK;
}
