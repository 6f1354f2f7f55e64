/* Products of many 8-bit rows with 8-bit weights, where the tier need widen neither. */
#include "providers/cpu-blas/linear/bytes.h"

#include <string.h>

#include "providers/common/shape.h"

enum {
    LEAST_STRIPS = 2, /* with fewer, regrouping the weights would cost more than it saves */
    LEAST_BLOCK_STRIPS = 16,
    BLOCK_TILES = 4 /* side by side, whose results are still near for the activation */
};

static size_t quad_bytes(const simd_table *simd, const integer_layout *layout)
{
    return simd->bytes.tile_width * layout->padded_depth;
}

static size_t row_bytes(const integer_layout *layout)
{
    return layout->padded_depth + sizeof(simd_byte_row);
}

size_t byte_scratch_size(const multiplier *self, const integer_layout *layout)
{
    const simd_table *simd = self->simd;
    if (simd->bytes.gemm == NULL || self->format.type != WEFT_INT8 || self->format.is_balanced ||
        layout->blocks != 1) {
        return 0;
    }
    return quad_bytes(simd, layout) + LEAST_BLOCK_STRIPS * simd->tile_rows * row_bytes(layout);
}

bool suits_bytes(const multiplier *self, const product *job, const integer_layout *layout)
{
    return job->a.type != WEFT_FLOAT32 && job->rows >= LEAST_STRIPS * self->simd->tile_rows &&
           byte_scratch_size(self, layout) > 0;
}

/* Makes a copied row unsigned, and pads it with zeros. */
static simd_byte_row settle_row(const simd_table *simd, const product *job, size_t row,
                                uint8_t *codes, size_t padded_depth)
{
    const simd_coding coding = coding_of_row(job, row);
    const uint32_t zero_point = (uint32_t)(coding.zero_point + (coding.is_signed ? 128 : 0));
    const uint32_t sum = simd->bytes.make_unsigned(codes, job->depth, coding.is_signed);
    memset(codes + job->depth, 0, padded_depth - job->depth);
    return (simd_byte_row){
        .zero_point = zero_point,
        .sum = sum - zero_point * (uint32_t)job->depth,
        .scale = coding.scale,
    };
}

/* Takes the block's rows, of which the first is the job's `row`, through all the columns. */
static void multiply_rows(const simd_table *simd, const product *job, size_t row,
                          simd_byte_gemm block)
{
    const size_t most_columns = BLOCK_TILES * simd->bytes.tile_width;
    for (size_t column = 0; column < job->columns; column += most_columns) {
        const product part = {
            .rows = block.rows,
            .columns = at_most(job->columns - column, most_columns),
            .out = matrix_from(job->out, row, column),
            .activation = job->activation,
        };
        block.columns = part.columns;
        block.b = matrix_at(job->b, 0, column);
        block.start = matrix_from(job->start, row, column).data;
        block.out = part.out.data;
        simd->bytes.gemm(&block);
        activate_product(&part);
    }
}

void multiply_bytes(const multiplier *self, const product *job, const integer_layout *layout,
                    void *scratch)
{
    const simd_table *simd = self->simd;
    const size_t depth = layout->padded_depth;
    const size_t fit = (self->scratch_size - quad_bytes(simd, layout)) / row_bytes(layout);
    const size_t most_rows = even_part(job->rows, fit - fit % simd->tile_rows, simd->tile_rows);
    uint8_t *codes = (uint8_t *)scratch + quad_bytes(simd, layout);
    simd_byte_row *lines = (simd_byte_row *)(codes + most_rows * depth);
    simd_byte_gemm block = {
        .depth = depth,
        .a = codes,
        .lines = lines,
        .panel_bytes = layout->panel_bytes,
        .has_zero_points = self->format.has_zero_points,
        .is_scaled = job->out.type == WEFT_FLOAT32,
        .start_stride = job->start.row_stride,
        .out_stride = job->out.row_stride,
        .quads = scratch,
    };
    for (size_t row = 0; row < job->rows; row += most_rows) {
        block.rows = at_most(job->rows - row, most_rows);
        copy_matrix(simd, dense_matrix(codes, job->a.type, depth), matrix_from(job->a, row, 0),
                    block.rows, job->depth);
        for (size_t i = 0; i < block.rows; i++) {
            lines[i] = settle_row(simd, job, row + i, codes + i * depth, depth);
        }
        multiply_rows(simd, job, row, block);
    }
}
