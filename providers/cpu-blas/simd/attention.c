/* What attention needs beyond products and softmax: scores from unpacked keys, and rotation. */
#include "providers/cpu-blas/simd/tier.h"

enum {
    LINE_FLOATS = 16,
    COLUMNS_AHEAD = 16 /* how far ahead b is prefetched */
};

/* LANES columns of b. Past the end, the last column stands in for those that are missing. */
typedef struct column_group {
    const float *columns[LANES];
    size_t count;
    uintptr_t ahead; /* the address to prefetch */
} column_group;

/* Turns a square of b in registers, so that each lane sums one column in the order of depth. */
INLINE void add_square(vec *sums, size_t rows, const float *a, size_t depth,
                       const column_group *group, size_t step, size_t steps)
{
    vec square[LANES];
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        const float *from = group->columns[lane] + step;
        square[lane] = steps == LANES ? vec_load(from) : vec_load_first(from, steps);
    }
    vec_transpose(square);
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            if (i < steps) {
                sums[row] = vec_fma(vec_all(a[row * depth + step + i]), square[i], sums[row]);
            }
        }
    }
}

INLINE void dot_group(const simd_dots *job, const column_group *group, const float *a, float *out,
                      size_t rows)
{
    const size_t depth = job->depth;
    vec sums[TILE_ROWS] = {{0}};
    size_t step = 0;
    for (; step + LANES <= depth; step += LANES) {
        UNROLL
        for (size_t part = 0; part < (size_t)LANES * LANES; part += LINE_FLOATS) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside b. */
            __builtin_prefetch((const void *)(group->ahead + (step * LANES + part) * sizeof *a));
        }
        add_square(sums, rows, a, depth, group, step, LANES);
    }
    if (step < depth) {
        add_square(sums, rows, a, depth, group, step, depth - step);
    }
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        if (group->count == LANES) {
            vec_store(out + row * job->out_stride, sums[row]);
        } else {
            vec_store_first(out + row * job->out_stride, sums[row], group->count);
        }
    }
}

/* The unrolled loop makes a copy of the sums for each number of rows. */
static void dot_strip(const simd_dots *job, const column_group *group, const float *a, float *out,
                      size_t rows)
{
    UNROLL
    for (size_t candidate = 1; candidate <= TILE_ROWS; candidate++) {
        if (rows == candidate) {
            dot_group(job, group, a, out, candidate);
        }
    }
}

static void dots(const simd_dots *job)
{
    for (size_t column = 0; column < job->columns; column += LANES) {
        column_group group;
        group.count = job->columns - column < LANES ? job->columns - column : LANES;
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t index = column + (lane < group.count ? lane : group.count - 1);
            group.columns[lane] = job->b + (ptrdiff_t)index * job->b_column_stride;
        }
        group.ahead = (uintptr_t)group.columns[0] +
                      (uintptr_t)job->b_column_stride * COLUMNS_AHEAD * sizeof(float);
        for (size_t row = 0; row < job->rows; row += TILE_ROWS) {
            dot_strip(job, &group, job->a + row * job->depth,
                      job->out + row * job->out_stride + column,
                      job->rows - row < TILE_ROWS ? job->rows - row : TILE_ROWS);
        }
    }
}

static void rotate(float *out, const float *in, const float *cosines, const float *partners,
                   const float *sines, float sign, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vec across = vec_load(partners + i) * sign * vec_load(sines + i);
        vec_store(out + i, vec_fma(vec_load(in + i), vec_load(cosines + i), across));
    }
    if (i < count) {
        size_t part = count - i;
        vec across = vec_load_first(partners + i, part) * sign * vec_load_first(sines + i, part);
        vec turned =
            vec_fma(vec_load_first(in + i, part), vec_load_first(cosines + i, part), across);
        vec_store_first(out + i, turned, part);
    }
}

void TIER(simd_fill_attention)(simd_table *table)
{
    table->dots = dots;
    table->rotate = rotate;
}
