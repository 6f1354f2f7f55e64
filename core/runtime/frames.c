#include "core/runtime/frames.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"

enum {
    AXIS,
    REVERSE
};

static weft_status read_number(const weft_tensor *given, const char *name, int64_t *number)
{
    TRY(check_integers(given, name));
    if (given->count != 1) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%s has shape %s, but must be one element", name,
                         shape_of(given).text);
    }
    *number = integer_at(given, 0);
    return WEFT_OK;
}

/* Moves an axis to a later place. Those between move up. */
static void move_axis(weft_tensor *tensor, int32_t from, int32_t to)
{
    const int64_t size = tensor->dims[from];
    const int64_t stride = tensor->strides[from];
    for (int32_t axis = from; axis < to; axis++) {
        tensor->dims[axis] = tensor->dims[axis + 1];
        tensor->strides[axis] = tensor->strides[axis + 1];
    }
    tensor->dims[to] = size;
    tensor->strides[to] = stride;
}

weft_status run_frame(weft_context *context, const step *self)
{
    const slot *whole = operand_slot(context, &self->inputs[0]);
    int32_t axis = 0;
    int64_t index = 0;
    TRY(check_axis(self->numbers[AXIS], whole->tensor.rank, &axis));
    TRY(read_number(step_input(context, self, 1), "the index", &index));
    const int64_t size = whole->tensor.dims[axis];
    if (index < 0 || index >= size) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "index %" PRId64 " is out of range for axis %d of %s",
                         index, axis, shape_of(&whole->tensor).text);
    }
    slot *frame = target_slot(context, &self->outputs[0]);
    slot_share(frame, whole);
    narrow(&frame->tensor, axis, self->numbers[REVERSE] != 0 ? size - 1 - index : index, 1, 1);
    move_axis(&frame->tensor, axis, frame->tensor.rank - 1);
    frame->tensor.rank--;
    return WEFT_OK;
}

weft_status run_scan_length(weft_context *context, const step *self)
{
    const weft_tensor *whole = step_input(context, self, 0);
    int32_t axis = 0;
    TRY(check_axis(self->numbers[AXIS], whole->rank, &axis));
    int64_t length = whole->dims[axis];
    if (step_input(context, self, 1) != NULL) {
        TRY(read_number(step_input(context, self, 1), "the length", &length));
    }
    if (length != whole->dims[axis]) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "a scan input of shape %s has %" PRId64 " frames on axis %d, but the one "
                         "before it has %" PRId64,
                         shape_of(whole).text, whole->dims[axis], axis, length);
    }
    return write_scalar(context, &self->outputs[0], &length);
}

weft_status run_scan_output(weft_context *context, const step *self)
{
    slot *output = target_slot(context, &self->outputs[0]);
    weft_tensor *turned = &output->tensor;
    slot_share(output, operand_slot(context, &self->inputs[0]));
    if (turned->rank == 1 && turned->count == 0) {
        return WEFT_OK; /* no trip was made, and the body may declare no rank */
    }
    int32_t axis = 0;
    TRY(check_axis(self->numbers[AXIS], turned->rank, &axis));
    if (self->numbers[REVERSE] != 0) {
        narrow(turned, 0, turned->dims[0] - 1, turned->dims[0], -1);
    }
    move_axis(turned, 0, axis);
    return WEFT_OK;
}

static weft_status check_length(int64_t length, int64_t frames)
{
    if (length < 0 || length > frames) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "sequence_lens has %" PRId64 ", but must be from 0 to the %" PRId64
                         " frames of the input",
                         length, frames);
    }
    return WEFT_OK;
}

static weft_status read_length(const weft_context *context, const step *self, int64_t *length)
{
    int32_t axis = 0;
    TRY(check_axis(0, step_input(context, self, 0)->rank, &axis));
    return read_number(step_input(context, self, 1), "the length", length);
}

weft_status run_first_frames(weft_context *context, const step *self)
{
    int64_t length = 0;
    TRY(read_length(context, self, &length));
    TRY(check_length(length, step_input(context, self, 0)->dims[0]));
    slot *output = target_slot(context, &self->outputs[0]);
    slot_share(output, operand_slot(context, &self->inputs[0]));
    narrow(&output->tensor, 0, 0, length, 1);
    return WEFT_OK;
}

weft_status run_pad_frames(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    int64_t frames = 0;
    TRY(read_length(context, self, &frames));
    TRY(check_length(from->dims[0], frames));
    weft_tensor *to = &target_slot(context, &self->outputs[0])->tensor;
    tensor_assign(to, from);
    to->dims[0] = frames;
    TRY(allocate_target(context, &self->outputs[0]));
    memset(to->data, 0, tensor_bytes(to));
    if (from->count > 0) {
        memcpy(to->data, from->data, tensor_bytes(from));
    }
    return WEFT_OK;
}
