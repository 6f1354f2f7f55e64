#include "providers/common/stack.h"

matrix_stack plain_stack(const weft_tensor *tensor)
{
    return (matrix_stack){.stored = *tensor, .shape = *tensor};
}

size_t count_elements(const weft_tensor *shape)
{
    ptrdiff_t count = 1;
    bool empty = false;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->dims[axis];
        empty |= size == 0;
        if (size < 0 || __builtin_mul_overflow(count, size > 0 ? size : 1, &count)) {
            return SIZE_MAX;
        }
    }
    return empty ? 0 : (size_t)count;
}

static weft_status choose_rows(matrix_stack *stack, const weft_tensor *rows)
{
    weft_tensor *stored = &stack->stored;
    if (stored->rank < 3) {
        return host->fail(WEFT_ERROR_ARGUMENT, "rows can be chosen of 3 axes or more, not of %s",
                          shown(stored).text);
    }
    stack->rows = rows->data;
    stack->row_limit = stored->dims[0];
    stored->dims[0] = (int64_t)rows->count;
    stack->shape.dims[0] = stored->dims[0];
    return WEFT_OK;
}

/* A size that cannot be worked out stays negative. */
static weft_status resolve_shape(matrix_stack *stack, shape_request request)
{
    const weft_tensor *stored = &stack->stored;
    weft_tensor *shape = &stack->shape;
    TRY(check_result_rank(request.sizes->count));
    shape->rank = (int32_t)request.sizes->count;
    int64_t *free_size = NULL;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        int64_t size = integer_at(request.sizes, (size_t)axis);
        bool copies = size == 0 && !request.allows_zero && axis < stored->rank;
        shape->dims[axis] = copies ? stored->dims[axis] : size;
        free_size = size == -1 ? &shape->dims[axis] : free_size;
    }
    if (free_size != NULL) {
        *free_size = 1;
        size_t others = count_elements(shape);
        bool divides = others > 0 && others != SIZE_MAX && stored->count % others == 0;
        *free_size = divides ? (int64_t)(stored->count / others) : -1;
    }
    return WEFT_OK;
}

weft_status open_stack(matrix_stack *stack, const weft_tensor *stored, const weft_tensor *rows,
                       shape_request shape)
{
    *stack = plain_stack(stored);
    if (rows != NULL && rows->count > 0) {
        TRY(choose_rows(stack, rows));
    }
    stack->stored.count = count_elements(&stack->stored);
    if (stack->stored.count == SIZE_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "%s is too large", shown(&stack->stored).text);
    }
    TRY(shape.sizes != NULL ? resolve_shape(stack, shape) : WEFT_OK);
    stack->shape.count = count_elements(&stack->shape);
    if (stack->shape.count != stack->stored.count) {
        return host->fail(WEFT_ERROR_ARGUMENT, "cannot reshape %s to %s",
                          shown(&stack->stored).text, shown(&stack->shape).text);
    }
    return WEFT_OK;
}

bool broadcast_axes(weft_tensor *shape, const weft_tensor *other, int32_t skipped)
{
    const weft_tensor before = *shape;
    shape->rank = before.rank > other->rank ? before.rank : other->rank;
    bool fits = true;
    for (int32_t back = 1; back <= shape->rank; back++) {
        int64_t has = size_from_back(&before, back);
        int64_t wants = back > skipped ? size_from_back(other, back) : 1;
        fits &= has == wants || has == 1 || wants == 1;
        shape->dims[shape->rank - back] = has == 1 ? wants : has;
    }
    return fits;
}

bool keeps_matrices(const matrix_stack *stack)
{
    return size_from_back(&stack->stored, 1) == size_from_back(&stack->shape, 1) &&
           size_from_back(&stack->stored, 2) == size_from_back(&stack->shape, 2);
}

bool lies_densely(const weft_tensor *stored)
{
    for (int32_t axis = 0; axis < stored->rank; axis++) {
        size_t stride = count_between(stored, axis + 1, stored->rank);
        if (stored->dims[axis] != 1 && stored->strides[axis] != (int64_t)stride) {
            return false;
        }
    }
    return true;
}

size_t gathered_count(const matrix_stack *stack)
{
    const bool is_dense = stack->rows == NULL && lies_densely(&stack->stored);
    return keeps_matrices(stack) || is_dense ? 0 : stack->stored.count;
}

weft_tensor dense_view(const weft_tensor *shape, void *data)
{
    weft_tensor view = *shape;
    view.data = data;
    for (int32_t axis = 0; axis < view.rank; axis++) {
        view.strides[axis] = (int64_t)count_between(shape, axis + 1, view.rank);
    }
    return view;
}

weft_tensor broadcast_view(const weft_tensor *tensor, const weft_tensor *shape)
{
    weft_tensor view = *tensor;
    copy_shape(&view, shape);
    view.count = shape->count;
    for (int32_t back = 1; back <= shape->rank; back++) {
        view.strides[shape->rank - back] = stride_from_back(tensor, back);
    }
    return view;
}

void settle_stack(matrix_stack *stack, void *data)
{
    stack->stored = dense_view(&stack->shape, data != NULL ? data : stack->stored.data);
    stack->rows = NULL;
}
