/* How a kernel finds the element that a running number stands for, whatever the strides. */
#ifndef CUDA_OPS_LAYOUT_H
#define CUDA_OPS_LAYOUT_H

#include "providers/common/shape.h"
#include "providers/common/types.h"
#include "providers/cuda/stream.h"

/* How many parts of `size` it takes to hold `count`. */
static inline size_t parts_of(size_t count, size_t size)
{
    return count / size + (size_t)(count % size > 0);
}

/* A GPU has no instruction for division, so numbers of 32 bits are multiplied instead. */
typedef struct divisor {
    uint64_t size;
    uint64_t inverse;
} divisor;

static inline divisor divisor_of(uint64_t size)
{
    const divisor made = {size, size > 0 ? UINT64_MAX / size : 0};
    return made;
}

typedef struct layout_axis {
    divisor by;
    int64_t stride;
} layout_axis;

/* The innermost axis comes first. Axes merge where they can, so a dense tensor has only one. */
typedef struct layout {
    int32_t rank; /* 0 for a single position */
    layout_axis axes[WEFT_MAX_RANK];
} layout;

/* Adds an axis outside those that the layout has. */
void layout_add(layout *positions, int64_t size, int64_t stride);

/* The positions on a set of a tensor's axes, which has a bit for each. */
layout layout_over(const weft_tensor *tensor, uint32_t axes);

size_t layout_count(const layout *positions);

/* Elements in device memory. */
typedef struct operand {
    void *data;
    weft_type type;
    layout at;
} operand;

/* A tensor, broadcast to the shape of `result`. */
operand operand_of(const weft_tensor *tensor, const weft_tensor *result);

/* The lines along one axis of a tensor. */
typedef struct lines {
    operand starts;
    int64_t step;
    size_t count;
    size_t length;
} lines;

lines lines_of(const weft_tensor *tensor, int32_t axis);

/* Whether neighbouring lines lie closer together than the elements of a line, `step` apart, do. */
bool lie_across(const layout *starts, int64_t step);

/* Cuts scratch into arrays. With no memory it only adds up their sizes, as `reshape` needs. */
typedef struct scratch_cutter {
    char *memory;
    size_t used; /* SIZE_MAX after an overflow */
} scratch_cutter;

void *cut_scratch(scratch_cutter *cutter, size_t count, size_t size);

#endif
