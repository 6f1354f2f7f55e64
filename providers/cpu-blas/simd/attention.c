/* What attention needs beyond packed products and softmax: products on caches, and rotation. */
#include "providers/cpu-blas/simd/tier.h"

enum {
    LINE_VECTORS = LINE_BYTES / sizeof(vec),
    RUNS = 4,
    MOST_VECTORS = 8
};

/* ---- Prefetching ---- */

/* Goes through a stretch of memory as several runs in turn, which arrive faster than one does. */
typedef struct prefetcher {
    uintptr_t start;
    size_t bytes;
    size_t leap;
    size_t offset;
} prefetcher;

static prefetcher prefetcher_for(const simd_unpacked *job)
{
    const size_t lines = job->columns * job->depth * sizeof(float) / LINE_BYTES;

    /* An odd number of lines, so that the runs fall in different sets of the cache. */
    const size_t run = ((lines + RUNS - 1) / RUNS | 1) * LINE_BYTES;
    return (prefetcher){(uintptr_t)job->next_b, RUNS * run, run + LINE_BYTES / RUNS, 0};
}

/* Prefetches as much as is being read. */
INLINE void prefetch(prefetcher *ahead, size_t vectors)
{
    UNROLL
    for (size_t done = 0; done < vectors; done += LINE_VECTORS) {
        prefetch_far(ahead->start + ahead->offset);
        ahead->offset += ahead->leap;
        ahead->offset -= ahead->offset >= ahead->bytes ? ahead->bytes : 0;
    }
}

/* ---- Tiles ---- */

/* Some rows of a, some columns of b, and where they meet in `out`. */
typedef struct tile {
    const float *a;
    const float *b;
    float *out;
    size_t columns;
} tile;

/* ---- Contiguous columns ---- */

/* Turns a square of b in registers, so that each lane sums one column in the order of depth. */
INLINE void add_square(vec *sums, size_t rows, const float *a, size_t a_stride,
                       const float *const *columns, size_t step, size_t steps)
{
    vec square[LANES];
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        square[lane] = vec_load_some(columns[lane] + step, steps);
    }
    vec_transpose(square);
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            if (i < steps) {
                sums[row] = vec_fma(vec_all(a[row * a_stride + step + i]), square[i], sums[row]);
            }
        }
    }
}

/* The last column stands in for any that are missing. */
INLINE void multiply_columns(const simd_unpacked *job, const tile *at, prefetcher *ahead,
                             size_t rows)
{
    const float *columns[LANES];
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        columns[lane] = at->b + (ptrdiff_t)smaller(lane, at->columns - 1) * job->b_stride;
    }
    vec sums[TILE_ROWS] = {{0}};
    size_t step = 0;
    for (; step + LANES <= job->depth; step += LANES) {
        prefetch(ahead, LANES);
        add_square(sums, rows, at->a, job->a_stride, columns, step, LANES);
    }
    if (step < job->depth) {
        add_square(sums, rows, at->a, job->a_stride, columns, step, job->depth - step);
    }
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        vec_store_some(at->out + row * job->out_stride, sums[row], at->columns);
    }
}

INLINE void strip_by_columns(const simd_unpacked *job, tile at, size_t rows)
{
    prefetcher ahead = prefetcher_for(job);
    for (size_t column = 0; column < job->columns; column += LANES) {
        const tile part = {at.a, at.b + (ptrdiff_t)column * job->b_stride, at.out + column,
                           smaller(job->columns - column, LANES)};
        multiply_columns(job, &part, &ahead, rows);
    }
}

/* ---- Contiguous rows ---- */

/* Only a tile of one vector may have fewer `columns` than lanes. */
INLINE void add_rows(const simd_unpacked *job, const tile *at, prefetcher *ahead, size_t rows,
                     size_t vectors)
{
    const size_t count = vectors > 1 ? LANES : at->columns;
    vec sums[TILE_ROWS][MOST_VECTORS];
    UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        sums[i / vectors][i % vectors] =
            vec_load_some(at->out + i / vectors * job->out_stride + i % vectors * LANES, count);
    }
    for (size_t step = 0; step < job->depth; step++) {
        const float *b = at->b + (ptrdiff_t)step * job->b_stride;
        prefetch(ahead, vectors);
        UNROLL
        for (size_t i = 0; i < rows * vectors; i++) {
            vec *sum = &sums[i / vectors][i % vectors];
            *sum = vec_fma(vec_all(at->a[i / vectors * job->a_stride + step]),
                           vec_load_some(b + i % vectors * LANES, count), *sum);
        }
    }
    UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        vec_store_some(at->out + i / vectors * job->out_stride + i % vectors * LANES,
                       sums[i / vectors][i % vectors], count);
    }
}

/* Fewer rows take wider tiles, to have enough independent sums. */
INLINE void strip_by_rows(const simd_unpacked *job, tile at, size_t rows)
{
    const size_t wide = rows == 1 ? MOST_VECTORS : rows == 2 ? MOST_VECTORS / 2 : 2;
    prefetcher ahead = prefetcher_for(job);
    for (size_t column = 0; column < job->columns;) {
        tile part = {at.a, at.b + column, at.out + column, job->columns - column};
        if (part.columns >= wide * LANES) {
            add_rows(job, &part, &ahead, rows, wide);
            column += wide * LANES;
        } else if (part.columns >= (size_t)2 * LANES) {
            add_rows(job, &part, &ahead, rows, 2);
            column += (size_t)2 * LANES;
        } else {
            add_rows(job, &part, &ahead, rows, 1);
            column += LANES;
        }
    }
}

/* ---- Strips of rows ---- */

/* The unrolled loop makes a copy of the strip for each number of rows. */
INLINE void for_each_strip(const simd_unpacked *job,
                           void (*strip)(const simd_unpacked *, tile, size_t))
{
    const size_t strips = (job->rows + TILE_ROWS - 1) / TILE_ROWS;
    size_t done = 0;
    for (size_t left = strips; left > 0; left--) {
        const size_t rows = (job->rows - done + left - 1) / left;
        const tile at = {job->a + done * job->a_stride, job->b, job->out + done * job->out_stride,
                         job->columns};
        UNROLL
        for (size_t candidate = 1; candidate <= TILE_ROWS; candidate++) {
            if (rows == candidate) {
                strip(job, at, candidate);
            }
        }
        done += rows;
    }
}

static void by_columns(const simd_unpacked *job)
{
    for_each_strip(job, strip_by_columns);
}

static void add_by_rows(const simd_unpacked *job)
{
    for_each_strip(job, strip_by_rows);
}

/* ---- Rotation ---- */

static void rotate(float *out, const float *in, const float *cosines, const float *partners,
                   const float *sines, float sign, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        const size_t left = count - i;
        vec across = vec_load_some(partners + i, left) * sign * vec_load_some(sines + i, left);
        vec_store_some(
            out + i, vec_fma(vec_load_some(in + i, left), vec_load_some(cosines + i, left), across),
            left);
    }
}

void TIER(simd_fill_attention)(simd_table *table)
{
    table->by_columns = by_columns;
    table->add_by_rows = add_by_rows;
    table->rotate = rotate;
}
