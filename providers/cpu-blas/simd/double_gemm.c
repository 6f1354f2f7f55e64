/*
 * The float64 product of the recurrent operators. Every element is summed in the order of depth, so
 * a row has the same bits in any batch, which OpenBLAS does not promise.
 */
#include "providers/cpu-blas/simd/tier.h"

typedef double double_vec __attribute__((vector_size(sizeof(vec))));

enum {
    DOUBLE_LANES = LANES / 2,
    VECTORS = PANEL_WIDTH / DOUBLE_LANES,
    MOST_ROWS = 2
};

INLINE double_vec load_doubles(const double *from)
{
    double_vec value;
    memcpy(&value, from, sizeof(value));
    return value;
}

INLINE void multiply_tile(const simd_double_gemm *job, size_t first_row, size_t rows, size_t column)
{
    double_vec sums[MOST_ROWS][VECTORS];
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            sums[row][v] = job->bias == NULL ? (double_vec){0}
                                             : load_doubles(job->bias + column + v * DOUBLE_LANES);
        }
    }
    const double *a = job->a + first_row * job->a_stride;
    const double *b = job->b + column * job->depth;
    for (size_t step = 0; step < job->depth; step++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                sums[row][v] += a[row * job->a_stride + step] * load_doubles(b + v * DOUBLE_LANES);
            }
        }
        b += PANEL_WIDTH;
    }
    double *out = job->out + first_row * job->out_stride + column;
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            const double_vec sum = sums[row][v];
            memcpy(out + row * job->out_stride + v * DOUBLE_LANES, &sum, sizeof(sum));
        }
    }
}

static void double_gemm(const simd_double_gemm *job)
{
    for (size_t column = 0; column < job->columns; column += PANEL_WIDTH) {
        size_t row = 0;
        for (; row + MOST_ROWS <= job->rows; row += MOST_ROWS) {
            multiply_tile(job, row, MOST_ROWS, column);
        }
        if (row < job->rows) {
            multiply_tile(job, row, 1, column);
        }
    }
}

void TIER(simd_fill_double_gemm)(simd_table *table)
{
    table->double_gemm = double_gemm;
}
