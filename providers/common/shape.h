/* Shapes, axes and the small integer inputs that describe them. */
#ifndef PROVIDERS_COMMON_SHAPE_H
#define PROVIDERS_COMMON_SHAPE_H

#include <inttypes.h>

#include "providers/common/attributes.h"

/* "[2,3]", for messages. Lives to the end of the full expression: shown(tensor).text */
typedef struct shown_shape {
    char text[WEFT_MAX_RANK * 21 + 3];
} shown_shape;

shown_shape shown(const weft_tensor *tensor);

static inline size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

/* An element of a dense int32 or int64 tensor. */
static inline int64_t integer_at(const weft_tensor *tensor, size_t index)
{
    if (tensor->type == WEFT_INT32) {
        return ((const int32_t *)tensor->data)[index];
    }
    return ((const int64_t *)tensor->data)[index];
}

/* Counts a valid axis from the front, if it is counted from the back. */
static inline int32_t from_front(int64_t axis, int32_t rank)
{
    return (int32_t)(axis < 0 ? axis + rank : axis);
}

static inline void copy_shape(weft_tensor *to, const weft_tensor *from)
{
    to->rank = from->rank;
    for (int32_t axis = 0; axis < from->rank; axis++) {
        to->dims[axis] = from->dims[axis];
    }
}

/* The number of elements that the axes from `first` up to but not including `end` span. */
static inline size_t count_between(const weft_tensor *tensor, int32_t first, int32_t end)
{
    size_t count = 1;
    for (int32_t axis = first; axis < end; axis++) {
        count *= (size_t)tensor->dims[axis];
    }
    return count;
}

weft_status check_axis(int64_t axis, int32_t rank);

/* For an input, called `name` in the error, that must hold exactly one value. */
weft_status check_scalar(const weft_tensor *tensor, const char *name);

/* For the rank of a result, which may be above that of every input. */
weft_status check_result_rank(size_t rank);

/* Adds the axes of `from` between `first` and `end` to a shape that has room for them. */
void append_axes(weft_tensor *to, const weft_tensor *from, int32_t first, int32_t end);

/* The `reshape` of an operator whose inputs broadcast against each other. */
weft_status reshape_broadcast(weft_call *call);

/* Asks for `count` times `size` bytes of scratch. */
weft_status request_scratch(weft_call *call, size_t count, size_t size);

/* Adds `count` times `size` bytes to `*total`, aligned to 64, and gives where they begin. */
weft_status reserve_scratch(size_t *total, size_t count, size_t size, size_t *offset);

/* The same for the call's own total. */
static inline weft_status add_scratch(weft_call *call, size_t count, size_t size)
{
    size_t offset = 0;
    return reserve_scratch(&call->scratch_size, count, size, &offset);
}

#endif
