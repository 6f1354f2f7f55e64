#include "core/runtime/transfer.h"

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

weft_status transfer_upload(provider *device, void *to, const void *from, size_t bytes)
{
    arena space = {.device = device};
    TRY(device->module->device.create_stream(device->instance, &space.stream));
    weft_status status = device_copy(&space, to, from, bytes, WEFT_TO_DEVICE);
    if (status == WEFT_OK) {
        status = transfer_wait(&space);
    }
    device->module->device.destroy_stream(device->instance, space.stream);
    return status;
}

/* For a memory whose provider has no Dense kernel: one copy for each unbroken stretch. */
static weft_status copy_stretches(const arena *space, const weft_tensor *from, char *to)
{
    int32_t outer = from->rank;
    int64_t stretch = 1;
    while (outer > 0 && (from->dims[outer - 1] == 1 || from->strides[outer - 1] == stretch)) {
        stretch *= from->dims[--outer];
    }
    int64_t item = (int64_t)tensor_item_size(from);
    for (int64_t done = 0; done < (int64_t)from->count; done += stretch) {
        int64_t rest = done / stretch;
        int64_t offset = 0;
        for (int32_t axis = outer - 1; axis >= 0; axis--) {
            offset += rest % from->dims[axis] * from->strides[axis];
            rest /= from->dims[axis];
        }
        TRY(transfer_within(space, to + done * item, (const char *)from->data + offset * item,
                            (size_t)(stretch * item)));
    }
    return WEFT_OK;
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
    return copy_stretches(&context->spaces[self->space], &input->tensor, output->tensor.data);
}

/* The step's space is the device's, whichever way it copies. */
weft_status run_copy(weft_context *context, const step *self)
{
    const slot *input = operand_slot(context, &self->inputs[0]);
    const arena *device = &context->spaces[self->space];
    bool to_host = self->outputs[0].space == 0;
    TRY(allocate_like(context, &self->outputs[0], input));
    TRY(device_copy(device, target_slot(context, &self->outputs[0])->tensor.data,
                    input->tensor.data, tensor_bytes(&input->tensor),
                    to_host ? WEFT_TO_HOST : WEFT_TO_DEVICE));
    return to_host ? transfer_wait(device) : WEFT_OK;
}
