/*
 * Our own float32 product: cuts it into blocks that fit the caches, for the vector kernel. The
 * kernel reads `a` where it lies, whatever its strides. A `b` that was not packed at load is packed
 * here a block at a time, unless so few rows use it that it is better read in place.
 */
#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/product.h"

/* In floats of b. */
enum {
    READ_AHEAD = 512, /* how far ahead a product that only streams through b prefetches it */

    /* Less may well be in the L2 cache, where thin_gemm() is slower, most of all for few rows. */
    LEAST_THIN = 136 * 1024,
    LEAST_THIN_FEW_ROWS = 4 * LEAST_THIN
};

static simd_storage storage_of(const multiplier *self)
{
    const weft_type type = self->format.type;
    return type == WEFT_BFLOAT16  ? SIMD_BFLOAT16
           : type == WEFT_FLOAT16 ? SIMD_FLOAT16
                                  : SIMD_FLOAT32;
}

/* The floats that one step of a packed panel takes the room of. */
static size_t step_floats(const multiplier *self)
{
    return self->simd->panel_width / (storage_of(self) == SIMD_FLOAT32 ? 1 : 2);
}

static const float *packed_block(const product *job, size_t width, size_t step, size_t column)
{
    return (const float *)matrix_at(job->b, 0, column) + step * width;
}

/* Widens a block of a 16-bit b once for all strips of rows. */
static void widen_b(const multiplier *self, simd_gemm *block, float *scratch)
{
    const size_t width = self->simd->panel_width;
    const size_t count = width * block->depth;
    for (size_t panel = 0; panel < parts_of(block->columns, width); panel++) {
        (void)host->convert(scratch + panel * count, WEFT_FLOAT32,
                            block->b + (ptrdiff_t)panel * block->b_panel_stride, self->format.type,
                            count, WEFT_ROUND_NEAREST_EVEN);
    }
    block->b = scratch;
    block->b_storage = SIMD_FLOAT32;
    block->b_depth_stride = (ptrdiff_t)width;
    block->b_panel_stride = (ptrdiff_t)count;
    block->next_b = NULL;
}

/* Points `block` at the part of b from depth `step` and `column` on. */
static void find_b(const multiplier *self, const product *job, simd_gemm *block, size_t step,
                   size_t column, float *scratch)
{
    const size_t width = step_floats(self);
    block->b_storage = storage_of(self);
    block->b_depth_stride = (ptrdiff_t)width;
    if (job->b_is_packed) {
        block->b = packed_block(job, width, step, column);
        block->b_panel_stride = (ptrdiff_t)(width * job->depth);
        if (block->b_storage != SIMD_FLOAT32 && block->rows > self->simd->narrow_rows) {
            widen_b(self, block, scratch);
        } else if (step + block->depth < job->depth) {
            block->next_b = packed_block(job, width, step + block->depth, column);
        } else if (column + block->columns < job->columns) {
            block->next_b = packed_block(job, width, 0, column + block->columns);
        } else if (block->rows > self->simd->tile_rows) {
            block->next_b = job->next_b;
        } else if (block->depth * width > READ_AHEAD) {
            block->next_b = block->b + READ_AHEAD;
        }
        return;
    }
    matrix b = matrix_from(job->b, step, column);
    if (b.column_stride == 1 && block->columns % width == 0 &&
        block->rows <= 2 * self->simd->tile_rows) {
        block->b = b.data;
        block->b_depth_stride = b.row_stride;
        block->b_panel_stride = (ptrdiff_t)width;
        return;
    }
    pack_matrix(self, scratch, b, block->depth, block->columns);
    block->b = scratch;
    block->b_panel_stride = (ptrdiff_t)(width * block->depth);
}

static void multiply_blocks(const multiplier *self, const product *job, void *scratch)
{
    const simd_table *simd = self->simd;
    const size_t most_rows = even_part(job->rows, simd->block_rows, simd->tile_rows);

    /* One strip of rows uses each weight once, so there is nothing for a cache to keep. */
    const bool streams = job->b_is_packed && job->rows <= simd->tile_rows;
    const size_t most_columns = streams ? job->columns : simd->block_columns;
    const size_t most_depth = streams ? job->depth : even_part(job->depth, simd->block_depth, 4);

    for (size_t row = 0; row < job->rows; row += most_rows) {
        for (size_t column = 0; column < job->columns; column += most_columns) {
            matrix out = matrix_from(job->out, row, column);
            matrix start = matrix_from(job->start, row, column);
            for (size_t step = 0; step < job->depth; step += most_depth) {
                simd_gemm block = {
                    .rows = at_most(job->rows - row, most_rows),
                    .columns = at_most(job->columns - column, most_columns),
                    .depth = at_most(job->depth - step, most_depth),
                    .a = matrix_at(job->a, row, step),
                    .a_row_stride = job->a.row_stride,
                    .a_depth_stride = job->a.column_stride,
                    .start = start.data,
                    .start_stride = start.row_stride,
                    .out = out.data,
                    .out_stride = out.row_stride,
                    .activation = step + most_depth < job->depth ? NULL : job->activation,
                };
                find_b(self, job, &block, step, column, scratch);
                simd->gemm(&block);
                start = out;
            }
        }
    }
}

/* How many of the first columns are better left to thin_gemm(). */
static size_t thin_columns(const multiplier *self, const product *job)
{
    const simd_table *simd = self->simd;
    const size_t floats = job->columns / simd->panel_width * step_floats(self) * job->depth;
    const size_t least = job->rows > simd->tile_rows / 2 ? LEAST_THIN : LEAST_THIN_FEW_ROWS;
    const bool suits = job->b_is_packed && job->rows >= simd->thin_rows &&
                       job->rows <= 2 * simd->tile_rows && floats >= least &&
                       job->rows * job->depth * sizeof(float) <= self->scratch_size;
    return suits ? job->columns - job->columns % simd->thin_width : 0;
}

static void multiply_thin(const multiplier *self, const product *job, size_t columns, void *scratch)
{
    const matrix a = transposed(dense_matrix(scratch, WEFT_FLOAT32, job->rows));
    copy_matrix(self->simd, a, job->a, job->rows, job->depth);
    const simd_gemm block = {
        .rows = job->rows,
        .columns = columns,
        .depth = job->depth,
        .a = a.data,
        .b = job->b.data,
        .b_storage = storage_of(self),
        .start = job->start.data,
        .start_stride = job->start.row_stride,
        .out = job->out.data,
        .out_stride = job->out.row_stride,
        .activation = job->activation,
    };
    self->simd->thin_gemm(&block);
}

static void compute_tiled(const multiplier *self, const product *job, void *scratch)
{
    const size_t thin = thin_columns(self, job);
    if (thin == 0) {
        multiply_blocks(self, job, scratch);
        return;
    }
    multiply_thin(self, job, thin, scratch);
    if (thin < job->columns) {
        product rest = *job;
        rest.columns -= thin;
        rest.b = matrix_from(job->b, 0, thin);
        rest.start = matrix_from(job->start, 0, thin);
        rest.out = matrix_from(job->out, 0, thin);
        multiply_blocks(self, &rest, scratch);
    }
}

multiplier tiled_multiplier(const simd_table *simd)
{
    return (multiplier){
        .simd = simd,
        .type = WEFT_FLOAT32,
        .packs_panels = true,
        .scratch_size = simd->block_depth * simd->block_columns * sizeof(float),
        .compute = compute_tiled,
    };
}
