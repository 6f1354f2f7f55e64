#include "core/runtime/views.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/runtime/operands.h"

/* ---- Arguments ---- */

/* An output that starts as another name for input 0. */
static weft_tensor *view(const weft_context *context, const step *self, size_t index)
{
    slot *output = target_slot(context, &self->outputs[index]);
    slot_share(output, operand_slot(context, &self->inputs[0]));
    return &output->tensor;
}

/* As check_axis(), and adds it to a set in which it must not be yet. */
static weft_status claim_axis(int64_t given, int32_t rank, uint32_t *set, int32_t *axis)
{
    TRY(check_axis(given, rank, axis));
    if (*set & 1U << *axis) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "axis %d is named twice", *axis);
    }
    *set |= 1U << *axis;
    return WEFT_OK;
}

static weft_status axis_set(const weft_tensor *axes, int32_t rank, uint32_t *set)
{
    int32_t axis = 0;
    for (size_t i = 0; i < axes->count; i++) {
        TRY(claim_axis(integer_at(axes, i), rank, set, &axis));
    }
    return WEFT_OK;
}

static weft_status read_shape(const weft_tensor *list, weft_tensor *shape)
{
    TRY(check_integers(list, "shape"));
    TRY(tensor_check_rank(list->count));
    shape->rank = (int32_t)list->count;
    for (size_t i = 0; i < list->count; i++) {
        shape->dims[i] = integer_at(list, i);
    }
    return WEFT_OK;
}

/* An index that counts from the end if it is negative, held within `low` and `high`. */
static int64_t clamp_index(int64_t index, int64_t size, int64_t low, int64_t high)
{
    index += index < 0 ? size : 0;
    index = index < low ? low : index;
    return index > high ? high : index;
}

/* ---- Reading shapes ---- */

weft_status run_shape(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    int64_t start = clamp_index(self->numbers[0], from->rank, 0, from->rank);
    int64_t end = clamp_index(self->numbers[1], from->rank, start, from->rank);
    weft_tensor *shape = &target_slot(context, &self->outputs[0])->tensor;
    shape->rank = 1;
    shape->dims[0] = end - start;
    TRY(allocate_target(context, &self->outputs[0]));
    for (int64_t axis = start; axis < end; axis++) {
        ((int64_t *)shape->data)[axis - start] = from->dims[axis];
    }
    return WEFT_OK;
}

weft_status run_size(weft_context *context, const step *self)
{
    int64_t count = (int64_t)step_input(context, self, 0)->count;
    return write_scalar(context, &self->outputs[0], &count);
}

/* ---- Views that keep the order of the elements ---- */

weft_status run_identity(weft_context *context, const step *self)
{
    view(context, self, 0);
    return WEFT_OK;
}

weft_status run_reshape(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    weft_tensor *to = view(context, self, 0);
    TRY(read_shape(step_input(context, self, 1), to));

    int32_t free_axis = -1;
    for (int32_t axis = 0; axis < to->rank; axis++) {
        if (to->dims[axis] == 0 && self->numbers[0] == 0 && axis < from->rank) {
            to->dims[axis] = from->dims[axis];
        } else if (to->dims[axis] == -1 && free_axis < 0) {
            free_axis = axis;
            to->dims[axis] = 1;
        }
    }
    TRY(tensor_finish(to));
    if (free_axis >= 0) {
        bool divides = to->count > 0 && from->count % to->count == 0;
        to->dims[free_axis] = divides ? (int64_t)(from->count / to->count) : -1;
        if (divides) {
            return tensor_finish(to);
        }
    } else if (to->count == from->count) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "cannot reshape %s to %s", shape_of(from).text,
                     shape_of(to).text);
}

weft_status run_flatten(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    int32_t cut = from->rank;
    if (self->numbers[0] != from->rank) {
        TRY(check_axis(self->numbers[0], from->rank, &cut));
    }
    weft_tensor *to = view(context, self, 0);
    to->rank = 2;
    to->dims[0] = 1;
    to->dims[1] = 1;
    for (int32_t axis = 0; axis < from->rank; axis++) {
        to->dims[axis >= cut] *= from->dims[axis];
    }
    return tensor_finish(to);
}

weft_status run_squeeze(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    const weft_tensor *axes = step_input(context, self, 1);
    uint32_t named = 0;
    if (axes != NULL) {
        TRY(check_integers(axes, "axes"));
        TRY(axis_set(axes, from->rank, &named));
    }
    weft_tensor *to = view(context, self, 0);
    to->rank = 0;
    for (int32_t axis = 0; axis < from->rank; axis++) {
        bool drop = named != 0 ? (named & 1U << axis) != 0 : from->dims[axis] == 1;
        if (!drop) {
            to->dims[to->rank] = from->dims[axis];
            to->strides[to->rank++] = from->strides[axis];
        } else if (from->dims[axis] != 1) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "axis %d of %s is not of size 1", axis,
                             shape_of(from).text);
        }
    }
    return WEFT_OK;
}

weft_status run_unsqueeze(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    const weft_tensor *axes = step_input(context, self, 1);
    TRY(check_integers(axes, "axes"));
    TRY(tensor_check_rank((size_t)from->rank + axes->count));
    int32_t rank = from->rank + (int32_t)axes->count;
    uint32_t added = 0;
    TRY(axis_set(axes, rank, &added));

    weft_tensor *to = view(context, self, 0);
    to->rank = rank;
    int32_t source = from->rank;
    int64_t dense_stride = 1;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        bool is_new = (added & 1U << axis) != 0;
        source -= !is_new;
        to->dims[axis] = is_new ? 1 : from->dims[source];
        to->strides[axis] = is_new ? dense_stride : from->strides[source];
        dense_stride *= to->dims[axis] > 0 ? to->dims[axis] : 1;
    }
    return WEFT_OK;
}

/* ---- Views with strides ---- */

weft_status run_transpose(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    const weft_tensor *order = step_input(context, self, 1);
    if (order != NULL) {
        TRY(check_integers(order, "perm"));
        if (order->count != (size_t)from->rank) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "perm has %zu axes, but the input's shape is %s",
                             order->count, shape_of(from).text);
        }
    }
    weft_tensor *to = view(context, self, 0);
    uint32_t used = 0;
    for (int32_t axis = 0; axis < from->rank; axis++) {
        int32_t source = from->rank - 1 - axis;
        if (order != NULL) {
            TRY(claim_axis(integer_at(order, (size_t)axis), from->rank, &used, &source));
        }
        to->dims[axis] = from->dims[source];
        to->strides[axis] = from->strides[source];
    }
    return WEFT_OK;
}

weft_status run_expand(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    weft_tensor wanted;
    TRY(read_shape(step_input(context, self, 1), &wanted));

    weft_tensor *to = view(context, self, 0);
    to->rank = from->rank > wanted.rank ? from->rank : wanted.rank;
    for (int32_t back = 1; back <= to->rank; back++) {
        int64_t has = back <= from->rank ? from->dims[from->rank - back] : 1;
        int64_t wants = back <= wanted.rank ? wanted.dims[wanted.rank - back] : 1;
        if (has != wants && has != 1 && wants != 1) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "cannot expand %s to %s", shape_of(from).text,
                             shape_of(&wanted).text);
        }
        to->dims[to->rank - back] = has == 1 ? wants : has;
    }
    TRY(tensor_finish(to));
    for (int32_t back = 1; back <= to->rank; back++) {
        bool repeats = back > from->rank || from->dims[from->rank - back] == 1;
        to->strides[to->rank - back] = repeats ? 0 : from->strides[from->rank - back];
    }
    return WEFT_OK;
}

static void slice_axis(weft_tensor *tensor, int32_t axis, int64_t start, int64_t end,
                       int64_t stride)
{
    int64_t size = tensor->dims[axis];
    int64_t count = 0;
    if (stride > 0) {
        start = clamp_index(start, size, 0, size);
        end = clamp_index(end, size, 0, size);
        count = end > start ? (end - start - 1) / stride + 1 : 0;
    } else {
        start = clamp_index(start, size, 0, size - 1);
        end = clamp_index(end, size, -1, size - 1);
        count = end < start ? (end - start + 1) / stride + 1 : 0;
    }
    narrow(tensor, axis, start, count, stride);
}

weft_status run_slice(weft_context *context, const step *self)
{
    enum {
        STARTS,
        ENDS,
        AXES,
        STEPS,
        LISTS
    };
    static const char *const names[LISTS] = {"starts", "ends", "axes", "steps"};
    const weft_tensor *lists[LISTS];
    for (size_t i = 0; i < LISTS; i++) {
        lists[i] = step_input(context, self, 1 + i);
        if (lists[i] == NULL && i >= AXES) {
            continue;
        }
        TRY(check_integers(lists[i], names[i]));
        if (lists[i]->count != lists[STARTS]->count) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "%s has %zu entries, but starts has %zu",
                             names[i], lists[i]->count, lists[STARTS]->count);
        }
    }
    weft_tensor *to = view(context, self, 0);
    uint32_t used = 0;
    for (size_t i = 0; i < lists[STARTS]->count; i++) {
        int32_t axis = 0;
        int64_t given = lists[AXES] != NULL ? integer_at(lists[AXES], i) : (int64_t)i;
        TRY(claim_axis(given, to->rank, &used, &axis));
        int64_t stride = lists[STEPS] != NULL ? integer_at(lists[STEPS], i) : 1;
        if (stride == 0) {
            return weft_fail(WEFT_ERROR_ARGUMENT, "steps[%zu] is 0", i);
        }
        slice_axis(to, axis, integer_at(lists[STARTS], i), integer_at(lists[ENDS], i), stride);
    }
    return WEFT_OK;
}

weft_status run_split(weft_context *context, const step *self)
{
    const weft_tensor *from = step_input(context, self, 0);
    const weft_tensor *sizes = step_input(context, self, 1);
    int32_t axis = 0;
    TRY(check_axis(self->numbers[0], from->rank, &axis));
    int64_t size = from->dims[axis];
    int64_t parts = self->numbers[1] > 0 ? self->numbers[1] : (int64_t)self->output_count;
    if (sizes != NULL && sizes->count == 0) {
        sizes = NULL;
    }
    if (sizes != NULL) {
        TRY(check_integers(sizes, "split"));
        parts = (int64_t)sizes->count;
    }
    if (parts != (int64_t)self->output_count || parts == 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "it splits in %" PRId64 ", but has %zu outputs",
                         parts, self->output_count);
    }

    /* Only `num_outputs` allows a last part that is smaller. */
    int64_t even = size / parts + (self->numbers[1] > 0 && size % parts != 0);
    int64_t start = 0;
    size_t done = 0;
    for (; done < self->output_count; done++) {
        int64_t left = size - start;
        int64_t count = sizes != NULL ? integer_at(sizes, done) : (even < left ? even : left);
        if (count < 0 || count > left) {
            break;
        }
        if (self->outputs[done].index != NO_SLOT) {
            narrow(view(context, self, done), axis, start, count, 1);
        }
        start += count;
    }
    if (done < self->output_count || start != size) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "its %zu parts do not add up to axis %d of %s",
                         self->output_count, axis, shape_of(from).text);
    }
    return WEFT_OK;
}
