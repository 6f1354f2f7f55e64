/* Products of integers, which wrap around. They are rare, so this is plain. */
#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/product.h"
#include "providers/cpu-blas/ops/convert.h"

static strip row_from(matrix view, size_t row, size_t column)
{
    return (strip){matrix_at(view, row, column), view.type, view.column_stride};
}

/* The low bits of a sum of products are the same in every integer type that has them. */
static void compute_chunk(const product *job, size_t row, size_t column, size_t count)
{
    uint64_t sums[CHUNK] = {0};
    const strip wide_sums = {sums, WEFT_UINT64, 1};
    if (job->start.data != NULL) {
        convert_elements(wide_sums, row_from(job->start, row, column), count);
    }
    for (size_t step = 0; step < job->depth; step++) {
        chunk spare;
        const uint64_t *b = load_chunk(&spare, WEFT_UINT64, row_from(job->b, step, column), count);
        scalar a = load_scalar(WEFT_UINT64, matrix_at(job->a, row, step), job->a.type);
        for (size_t i = 0; i < count; i++) {
            sums[i] += a.uint64 * b[i];
        }
    }
    convert_elements(row_from(job->out, row, column), wide_sums, count);
}

static void compute_integers(const multiplier *self, const product *job, void *scratch)
{
    (void)self;
    (void)scratch;
    for (size_t row = 0; row < job->rows; row++) {
        for (size_t column = 0; column < job->columns; column += CHUNK) {
            compute_chunk(job, row, column, at_most(job->columns - column, CHUNK));
        }
    }
}

multiplier integer_multiplier(const simd_table *simd, weft_type type)
{
    /* It needs no scratch, but with some there is always an address to pass. */
    return (multiplier){
        .simd = simd, .type = type, .scratch_size = 64, .compute = compute_integers};
}
