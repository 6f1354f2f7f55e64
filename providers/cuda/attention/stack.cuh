/* A matrix_stack as a kernel's argument, in which a thread can find any of its matrices. */
#ifndef CUDA_ATTENTION_STACK_CUH
#define CUDA_ATTENTION_STACK_CUH

#include "providers/cuda/floats.cuh"

extern "C" {
#include "providers/common/stack.h"
}

constexpr int32_t MOST_BATCH_AXES = WEFT_MAX_RANK - 2;

/* Axes are counted from the innermost, here and in a stack. */
struct batch_shape {
    uint32_t count;
    int32_t rank;
    uint32_t sizes[MOST_BATCH_AXES];
};

struct strided_matrix {
    void *data;
    int64_t row_stride;
    int64_t column_stride;

    template <typename T> __device__ T *address(size_t row, size_t column) const
    {
        return static_cast<T *>(data) + (int64_t)row * row_stride + (int64_t)column * column_stride;
    }

    template <typename T> __device__ T &at(size_t row, size_t column) const
    {
        return *address<T>(row, column);
    }
};

struct device_stack {
    strided_matrix first;
    const int64_t *rows; /* chosen on the outermost stored axis, or NULL */
    int64_t row_limit;
    int32_t element_size;
    int32_t stored_rank;
    uint32_t
        spans[MOST_BATCH_AXES]; /* the matrices from one index of the batch's axis to the next */
    uint32_t stored_sizes[MOST_BATCH_AXES];
    int64_t stored_strides[MOST_BATCH_AXES];
};

inline batch_shape batch_of(const weft_tensor *shape)
{
    batch_shape batch = {1, 0, {}};
    for (int32_t back = 3; back <= shape->rank; back++) {
        batch.sizes[batch.rank++] = (uint32_t)size_from_back(shape, back);
        batch.count *= (uint32_t)size_from_back(shape, back);
    }
    return batch;
}

inline device_stack stack_on_device(const matrix_stack *stack)
{
    const weft_tensor *stored = &stack->stored;
    device_stack made = {};
    if (stored->count == 0) {
        return made;
    }
    made.first = {stored->data, stride_from_back(stored, 2), stride_from_back(stored, 1)};
    made.rows = stack->rows;
    made.row_limit = stack->row_limit;
    made.element_size = (int32_t)host->type_size(stored->type);
    uint32_t span = 1;
    for (int32_t back = 3; back <= stack->shape.rank; back++) {
        const uint32_t size = (uint32_t)size_from_back(&stack->shape, back);
        made.spans[back - 3] = size == 1 ? 0 : span;
        span *= size;
    }
    for (int32_t axis = stored->rank - 3; axis >= 0; axis--) {
        made.stored_sizes[made.stored_rank] = (uint32_t)stored->dims[axis];
        made.stored_strides[made.stored_rank++] = stored->strides[axis];
    }
    return made;
}

/* The matrix that meets a position of the batch. A bad row is reported, and row 0 taken instead. */
__device__ inline strided_matrix find_matrix(const device_stack &stack, const batch_shape &batch,
                                             uint32_t position, fault_site bad_row)
{
    uint32_t number = 0;
#pragma unroll 1
    for (int32_t axis = 0; axis < batch.rank; axis++) {
        number += position % batch.sizes[axis] * stack.spans[axis];
        position /= batch.sizes[axis];
    }
    int64_t offset = 0;
#pragma unroll 1
    for (int32_t axis = 0; axis < stack.stored_rank; axis++) {
        int64_t index = number % stack.stored_sizes[axis];
        number /= stack.stored_sizes[axis];
        if (axis == stack.stored_rank - 1 && stack.rows != nullptr) {
            index = stack.rows[index];
            if (index < 0 || index >= stack.row_limit) {
                report_fault(bad_row, index, stack.row_limit);
                index = 0;
            }
        }
        offset += index * stack.stored_strides[axis];
    }
    strided_matrix found = stack.first;
    found.data = static_cast<char *>(found.data) + offset * stack.element_size;
    return found;
}

#endif
