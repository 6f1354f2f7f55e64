#include "providers/cpu-blas/ops/copy.h"

#include <string.h>

#include "providers/common/shape.h"

enum {
    LARGEST_ELEMENT = 16,
    TILE = 16, /* a cache line of floats each way */
};

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Inlined with a constant `size`, each memcpy becomes one move. */
static ALWAYS_INLINE void copy_sized(char *restrict to, ptrdiff_t to_step,
                                     const char *restrict from, ptrdiff_t from_step,
                                     ptrdiff_t count, ptrdiff_t size)
{
    if (from_step == 0 && to_step == 1) {
        char value[LARGEST_ELEMENT];
        memcpy(value, from, (size_t)size);
        for (ptrdiff_t i = 0; i < count; i++) {
            memcpy(to + i * size, value, (size_t)size);
        }
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        memcpy(to + i * to_step * size, from + i * from_step * size, (size_t)size);
    }
}

void copy_elements(void *to, ptrdiff_t to_step, const void *from, ptrdiff_t from_step, size_t count,
                   size_t size)
{
    if (to_step == 1 && from_step == 1 && count > 2) {
        memcpy(to, from, count * size);
        return;
    }
    switch (size) {
    case 1:
        copy_sized(to, to_step, from, from_step, (ptrdiff_t)count, 1);
        break;
    case 2:
        copy_sized(to, to_step, from, from_step, (ptrdiff_t)count, 2);
        break;
    case 4:
        copy_sized(to, to_step, from, from_step, (ptrdiff_t)count, 4);
        break;
    case 8:
        copy_sized(to, to_step, from, from_step, (ptrdiff_t)count, 8);
        break;
    default:
        copy_sized(to, to_step, from, from_step, (ptrdiff_t)count, LARGEST_ELEMENT);
        break;
    }
}

void copy_span(const void *user, const walk_span *span)
{
    const tensor_walk *walk = user;
    copy_elements(span->data[0], span->steps[0], span->data[1], span->steps[1], span->count,
                  (size_t)walk->element_sizes[0]);
}

/* Four rows of four 4-byte elements become four columns, in registers. */
static void transpose_quad(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step)
{
    typedef uint32_t quad __attribute__((vector_size(16)));
    quad rows[4];
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < 4; i++) {
        memcpy(&rows[i], from + i * from_step * 4, sizeof(quad));
    }
    quad low = {rows[0][0], rows[1][0], rows[0][1], rows[1][1]};
    quad high = {rows[0][2], rows[1][2], rows[0][3], rows[1][3]};
    quad next_low = {rows[2][0], rows[3][0], rows[2][1], rows[3][1]};
    quad next_high = {rows[2][2], rows[3][2], rows[2][3], rows[3][3]};
    quad columns[4] = {
        {low[0], low[1], next_low[0], next_low[1]},
        {low[2], low[3], next_low[2], next_low[3]},
        {high[0], high[1], next_high[0], next_high[1]},
        {high[2], high[3], next_high[2], next_high[3]},
    };
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < 4; i++) {
        memcpy(to + i * to_step * 4, &columns[i], sizeof(quad));
    }
}

/* A transpose: the target is contiguous along `columns`, and the source along each span. */
typedef struct transpose {
    walk_axis columns;
    ptrdiff_t size;
} transpose;

static void transpose_tile(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                           ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t size)
{
    ptrdiff_t row = 0;
    for (; size == 4 && columns % 4 == 0 && row + 4 <= rows; row += 4) {
        for (ptrdiff_t column = 0; column < columns; column += 4) {
            transpose_quad(to + (row * to_step + column) * 4, to_step,
                           from + (column * from_step + row) * 4, from_step);
        }
    }
    for (; row < rows; row++) {
        copy_elements(to + row * to_step * size, 1, from + row * size, from_step, (size_t)columns,
                      (size_t)size);
    }
}

static void transpose_span(const void *user, const walk_span *span)
{
    const transpose *job = user;
    const ptrdiff_t to_step = span->steps[0];
    const ptrdiff_t from_step = job->columns.steps[1];
    for (size_t row = 0; row < span->count; row += TILE) {
        char *to = (char *)span->data[0] + (ptrdiff_t)row * to_step * job->size;
        const char *from = (const char *)span->data[1] + (ptrdiff_t)row * job->size;
        for (size_t column = 0; column < job->columns.size; column += TILE) {
            transpose_tile(to + (ptrdiff_t)column * job->size, to_step,
                           from + (ptrdiff_t)column * from_step * job->size, from_step,
                           (ptrdiff_t)at_most(span->count - row, TILE),
                           (ptrdiff_t)at_most(job->columns.size - column, TILE), job->size);
        }
    }
}

/* The outer axis along which the source is contiguous, if the walk is a transpose; else -1. */
static int32_t transposed_axis(tensor_walk *walk)
{
    const walk_axis *inner = walk_inner(walk);
    if (inner->steps[0] != 1 || (inner->steps[1] >= -1 && inner->steps[1] <= 1)) {
        return -1;
    }
    int32_t axis = walk->rank - 2;
    while (axis >= 0 && walk->axes[axis].steps[1] != 1) {
        axis--;
    }
    return axis;
}

void copy_walk(const weft_call *call, tensor_walk *walk)
{
    int32_t axis = transposed_axis(walk);
    if (axis < 0 || walk->count == 0) {
        walk_lengthen(walk);
        walk_parallel(call, walk, 1, copy_span, walk);
        return;
    }
    transpose job = {*walk_inner(walk), walk->element_sizes[0]};
    walk->count /= job.columns.size;
    walk->rank--;
    walk_axis rows = walk->axes[axis];
    walk->axes[axis] = *walk_inner(walk);
    *walk_inner(walk) = rows;
    walk_parallel(call, walk, 2 * job.columns.size, transpose_span, &job);
}

void copy_tensor(const weft_call *call, const weft_tensor *to, const weft_tensor *from)
{
    tensor_walk walk;
    walk_tensors(&walk, (const weft_tensor *[]){to, from}, 2);
    copy_walk(call, &walk);
}

void fill_tensor(const weft_call *call, const weft_tensor *to, const void *value)
{
    tensor_walk walk;
    walk_tensors(&walk, &to, 1);
    walk.data[1] = (void *)value;
    copy_walk(call, &walk);
}
