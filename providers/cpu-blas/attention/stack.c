#include "providers/cpu-blas/attention/stack.h"

#include "providers/cpu-blas/ops/copy.h"

weft_status check_rows(const matrix_stack *stack)
{
    for (int64_t i = 0; stack->rows != NULL && i < stack->stored.dims[0]; i++) {
        if (stack->rows[i] < 0 || stack->rows[i] >= stack->row_limit) {
            return host->fail(WEFT_ERROR_ARGUMENT, NO_SUCH_ROW, stack->rows[i], stack->row_limit);
        }
    }
    return WEFT_OK;
}

static void copy_stack(const weft_call *call, const matrix_stack *stack, float *spare)
{
    const weft_tensor copy = dense_view(&stack->stored, spare);
    if (stack->rows == NULL) {
        copy_tensor(call, &copy, &stack->stored);
        return;
    }
    for (int64_t row = 0; row < copy.dims[0]; row++) {
        weft_tensor to = copy;
        weft_tensor from = stack->stored;
        narrow_view(&to, 0, row, 1);
        narrow_view(&from, 0, stack->rows[row], 1);
        copy_tensor(call, &to, &from);
    }
}

void gather_stack(const weft_call *call, matrix_stack *stack, float *spare)
{
    if (keeps_matrices(stack)) {
        return;
    }
    const bool copies = gathered_count(stack) > 0;
    if (copies) {
        copy_stack(call, stack, spare);
    }
    settle_stack(stack, copies ? spare : NULL);
}

/* The number of the matrix of `shape` that is broadcast to a position. */
static size_t matrix_number(const weft_tensor *shape, const weft_tensor *batch, size_t position)
{
    size_t number = 0;
    size_t span = 1;
    for (int32_t back = 3; back <= shape->rank; back++) {
        size_t size = (size_t)size_from_back(batch, back);
        if (size_from_back(shape, back) != 1) {
            number += position % size * span;
            span *= size;
        }
        position /= size;
    }
    return number;
}

matrix stack_matrix(const matrix_stack *stack, const weft_tensor *batch, size_t position)
{
    const weft_tensor *stored = &stack->stored;
    matrix found = {stored->data, stored->type, stride_from_back(stored, 2),
                    stride_from_back(stored, 1)};
    if (stored->count == 0) {
        return found;
    }
    size_t number = matrix_number(&stack->shape, batch, position);
    for (int32_t axis = stored->rank - 3; axis >= 0; axis--) {
        int64_t index = (int64_t)(number % (size_t)stored->dims[axis]);
        number /= (size_t)stored->dims[axis];
        if (axis == 0 && stack->rows != NULL) {
            index = stack->rows[index];
        }
        found.data = element_at(found.data, index * stored->strides[axis], found.type);
    }
    return found;
}
