#include "providers/cuda/ops/layout.h"

enum {
    SCRATCH_ALIGNMENT = 16,
    FEWEST_ACROSS = 8 /* floats that fill a sector of device memory */
};

void layout_add(layout *positions, int64_t size, int64_t stride)
{
    if (size == 1) {
        return;
    }
    if (positions->rank > 0) {
        layout_axis *inner = &positions->axes[positions->rank - 1];
        if ((uint64_t)inner->stride * inner->by.size == (uint64_t)stride) {
            inner->by = divisor_of(inner->by.size * (uint64_t)size);
            return;
        }
    }
    positions->axes[positions->rank++] = (layout_axis){divisor_of((uint64_t)size), stride};
}

layout layout_over(const weft_tensor *tensor, uint32_t axes)
{
    layout positions = {0};
    for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
        if ((axes >> axis & 1) != 0) {
            layout_add(&positions, tensor->dims[axis], tensor->strides[axis]);
        }
    }
    return positions;
}

size_t layout_count(const layout *positions)
{
    size_t count = 1;
    for (int32_t axis = 0; axis < positions->rank; axis++) {
        count *= positions->axes[axis].by.size;
    }
    return count;
}

operand operand_of(const weft_tensor *tensor, const weft_tensor *result)
{
    operand made = {.data = tensor->data, .type = tensor->type};
    for (int32_t back = 1; back <= result->rank; back++) {
        const int32_t own = tensor->rank - back;
        const bool moves = own >= 0 && tensor->dims[own] != 1;
        layout_add(&made.at, result->dims[result->rank - back], moves ? tensor->strides[own] : 0);
    }
    return made;
}

lines lines_of(const weft_tensor *tensor, int32_t axis)
{
    lines made = {
        .starts = {tensor->data, tensor->type, layout_over(tensor, ~(1U << axis))},
        .step = tensor->strides[axis],
        .length = (size_t)tensor->dims[axis],
    };
    made.count = layout_count(&made.starts.at);
    return made;
}

bool lie_across(const layout *starts, int64_t step)
{
    return starts->rank > 0 && starts->axes[0].by.size >= FEWEST_ACROSS &&
           imaxabs(starts->axes[0].stride) < imaxabs(step);
}

void *cut_scratch(scratch_cutter *cutter, size_t count, size_t size)
{
    void *start = cutter->memory != NULL ? cutter->memory + cutter->used : NULL;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, -bytes % SCRATCH_ALIGNMENT, &bytes) ||
        __builtin_add_overflow(cutter->used, bytes, &cutter->used)) {
        cutter->used = SIZE_MAX;
    }
    return start;
}
