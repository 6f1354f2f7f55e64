/* Copies of matrices, as they are or transposed. */
#include "providers/cpu-blas/simd/tier.h"

enum {
    LONG_ROW = 256, /* floats */
    ROWS_AHEAD = 4
};

INLINE void transpose_square(float *out, ptrdiff_t out_stride, const float *in, ptrdiff_t in_stride)
{
    vec square[LANES];
    UNROLL
    for (ptrdiff_t i = 0; i < LANES; i++) {
        square[i] = vec_load(in + i * in_stride);
    }
    vec_transpose(square);
    UNROLL
    for (ptrdiff_t i = 0; i < LANES; i++) {
        vec_store(out + i * out_stride, square[i]);
    }
}

static void transpose_part(float *out, ptrdiff_t out_stride, const float *in, ptrdiff_t in_stride,
                           size_t rows, size_t columns)
{
    vec square[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        square[i] = vec_load_first(in + (ptrdiff_t)smaller(i, rows - 1) * in_stride, columns);
    }
    vec_transpose(square);
    UNROLL
    for (size_t i = 0; i < LANES; i++) {
        if (i < columns) {
            vec_store_first(out + (ptrdiff_t)i * out_stride, square[i], rows);
        }
    }
}

/* Where the vector at `index` starts. The last one overlaps its neighbour, so none is partial. */
INLINE ptrdiff_t vector_start(size_t index, size_t count)
{
    return (ptrdiff_t)(index + LANES <= count ? index : count - LANES);
}

static void transpose(float *out, ptrdiff_t out_stride, const float *in, ptrdiff_t in_stride,
                      size_t rows, size_t columns)
{
    if (rows < LANES || columns < LANES) {
        for (ptrdiff_t column = 0; column < (ptrdiff_t)columns; column += LANES) {
            for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row += LANES) {
                transpose_part(out + column * out_stride + row, out_stride,
                               in + row * in_stride + column, in_stride,
                               smaller(rows - (size_t)row, LANES),
                               smaller(columns - (size_t)column, LANES));
            }
        }
        return;
    }
    for (size_t j = 0; j < columns; j += LANES) {
        ptrdiff_t column = vector_start(j, columns);
        for (size_t i = 0; i < rows; i += LANES) {
            ptrdiff_t row = vector_start(i, rows);
            transpose_square(out + column * out_stride + row, out_stride,
                             in + row * in_stride + column, in_stride);
        }
    }
}

/* Rows are mostly a panel wide, which is too short to be worth a call of memcpy(). */
static void copy_rows(float *out, ptrdiff_t out_stride, const float *in, ptrdiff_t in_stride,
                      size_t rows, size_t columns)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        float *to = out + row * out_stride;
        const float *from = in + row * in_stride;
        if (columns == PANEL_WIDTH) {
            UNROLL
            for (size_t column = 0; column < PANEL_WIDTH; column += LANES) {
                vec_store(to + column, vec_load(from + column));
            }
        } else if (columns < LANES) {
            vec_store_first(to, vec_load_first(from, columns), columns);
        } else if (columns <= LONG_ROW) {
            for (size_t i = 0; i < columns; i += LANES) {
                const ptrdiff_t column = vector_start(i, columns);
                vec_store(to + column, vec_load(from + column));
            }
        } else {
            memcpy(to, from, columns * sizeof(float));
        }
    }
}

/*
 * What a window of stride 2 gathers. Each second vector begins one element early, so as to end with
 * the last that is wanted. The rows may be too far apart for the processor to foresee.
 */
static void copy_alternate(float *out, ptrdiff_t out_stride, const float *in, ptrdiff_t in_stride,
                           size_t rows, size_t columns)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        float *to = out + row * out_stride;
        const float *from = in + row * in_stride;
        if (columns < LANES) {
            const size_t read = 2 * columns - 1;
            const vec back =
                read >= LANES ? vec_load_first(from + LANES - 1, read + 1 - LANES) : vec_all(0.0F);
            const vec front = vec_load_first(from, smaller(read, LANES));
            vec_store_first(to, vec_alternate(front, back), columns);
            continue;
        }
        for (size_t i = 0; i < columns; i += LANES) {
            const ptrdiff_t column = vector_start(i, columns);
            const float *pairs = from + 2 * column;
            prefetch_lines((uintptr_t)pairs + ROWS_AHEAD * sizeof(float) * (size_t)in_stride,
                           2 * sizeof(vec));
            vec_store(to + column, vec_alternate(vec_load(pairs), vec_load(pairs + LANES - 1)));
        }
    }
}

void TIER(simd_fill_transpose)(simd_table *table)
{
    table->copy_rows = copy_rows;
    table->copy_alternate = copy_alternate;
    table->transpose = transpose;
}
