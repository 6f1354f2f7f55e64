/* Lays out packed integers, and packs weights that are integers already. */
#include "providers/cpu-blas/linear/integer_layout.h"

#include <string.h>

#include "providers/common/shape.h"

enum {
    LINK_COLUMN_BYTES = 4, /* a panel's size is a multiple of its width */
    LINE_BYTES = 64,
    BAND_DEPTH = 64 /* steps that are packed together, so that a wide b is read a page at a time */
};

integer_layout lay_out_integers(const multiplier *self, size_t depth)
{
    const weight_format *format = &self->format;
    const size_t width = self->simd->panel_width;
    const size_t group_bytes = SIMD_GROUP_DEPTH * width / (format->type == WEFT_INT4 ? 2 : 1);
    integer_layout layout = {0};
    if (depth == 0) {
        return layout;
    }
    layout.block_depth = format->block_depth == 0 ? depth : at_most(format->block_depth, depth);
    layout.blocks = parts_of(depth, layout.block_depth);
    layout.padded_block = round_up(layout.block_depth, SIMD_GROUP_DEPTH);
    const size_t last = depth - (layout.blocks - 1) * layout.block_depth;
    layout.padded_depth =
        (layout.blocks - 1) * layout.padded_block + round_up(last, SIMD_GROUP_DEPTH);
    layout.header_bytes = width * (sizeof(float) + format->has_zero_points);
    layout.block_bytes = layout.header_bytes + layout.padded_block / SIMD_GROUP_DEPTH * group_bytes;
    layout.panel_bytes = layout.blocks * layout.header_bytes +
                         layout.padded_depth / SIMD_GROUP_DEPTH * group_bytes +
                         (format->is_balanced ? width * LINK_COLUMN_BYTES : 0);
    return layout;
}

size_t step_terms_bytes(size_t depth)
{
    return round_up(2 * round_up(depth, SIMD_GROUP_DEPTH) * sizeof(float) + sizeof(bool),
                    LINE_BYTES);
}

void link_step_terms(const integer_layout *layout, uint8_t *panel, size_t distance)
{
    memcpy(panel + layout->panel_bytes - sizeof(distance), &distance, sizeof(distance));
}

step_terms find_step_terms(const integer_layout *layout, const uint8_t *panel)
{
    size_t distance = 0;
    memcpy(&distance, panel + layout->panel_bytes - sizeof(distance), sizeof(distance));
    float *floats = (float *)(panel + distance);
    return (step_terms){
        .offsets = floats,
        .factors = floats + layout->padded_depth,
        .has_offsets = (bool *)(floats + 2 * layout->padded_depth),
    };
}

/* One block of one panel, in a matrix whose first step and column are the block's. */
typedef struct given_block {
    const multiplier *multiplier;
    quantized_matrix b;
    size_t columns;
    uint8_t middle; /* what makes a code signed, when it is subtracted */
} given_block;

static void pack_header(const given_block *block, uint8_t *header)
{
    const size_t width = block->multiplier->simd->panel_width;
    for (size_t column = 0; column < block->columns; column++) {
        const float *scale = matrix_from(block->b.scales, 0, column).data;
        const uint8_t *zero_point = matrix_from(block->b.zero_points, 0, column).data;
        memcpy(header + column * sizeof(float), scale == NULL ? &(float){1.0F} : scale,
               sizeof(float));
        if (block->multiplier->format.has_zero_points) {
            header[width * sizeof(float) + column] =
                (uint8_t)((zero_point == NULL ? 0 : *zero_point) - block->middle);
        }
    }
}

/* Into memory that is cleared. */
static void pack_step(const given_block *block, uint8_t *codes, size_t step)
{
    const size_t width = block->multiplier->simd->panel_width;
    const ptrdiff_t stride = block->b.codes.column_stride;
    const ptrdiff_t columns = (ptrdiff_t)block->columns;
    const uint8_t middle = block->middle;
    const uint8_t *in = (const uint8_t *)block->b.codes.data;
    in += (ptrdiff_t)step * block->b.codes.row_stride;
    if (block->multiplier->format.type == WEFT_INT8) {
        uint8_t *out = codes + simd_code_index(width, step, 0);
        for (ptrdiff_t column = 0; column < columns; column++) {
            out[2 * column] = (uint8_t)(in[column * stride] - middle);
        }
        return;
    }
    uint8_t *out = codes + simd_code_index(width, step / 4 * 2 + step % 2, 0);
    const unsigned shift = step / 2 % 2 == 0 ? 0 : 4;
    for (ptrdiff_t column = 0; column < columns; column++) {
        out[2 * column] |= (uint8_t)(((in[column * stride] - middle) & 0xf) << shift);
    }
}

/* Packs the steps of a block from `first` up to `end`, in all panels. */
static void pack_band(given_block block, const integer_layout *layout, uint8_t *out, size_t first,
                      size_t end)
{
    const size_t width = block.multiplier->simd->panel_width;
    const quantized_matrix b = block.b;
    const size_t columns = block.columns;
    for (size_t column = 0; column < columns; column += width) {
        uint8_t *header = out + column / width * layout->panel_bytes;
        block.columns = at_most(columns - column, width);
        block.b =
            (quantized_matrix){matrix_from(b.codes, 0, column), matrix_from(b.scales, 0, column),
                               matrix_from(b.zero_points, 0, column)};
        if (first == 0) {
            pack_header(&block, header);
        }
        for (size_t step = first; step < end; step++) {
            pack_step(&block, header + layout->header_bytes, step);
        }
    }
}

void pack_quantized(const multiplier *self, void *packed, const quantized_matrix *b, size_t depth,
                    size_t columns)
{
    const integer_layout layout = lay_out_integers(self, depth);
    const uint8_t middle = self->format.type == WEFT_INT4 ? 8 : 128;
    memset(packed, 0, parts_of(columns, self->simd->panel_width) * layout.panel_bytes);
    for (size_t i = 0; i < layout.blocks && columns > 0; i++) {
        const size_t steps = at_most(depth - i * layout.block_depth, layout.block_depth);
        const size_t band = b->codes.row_stride == 1 ? steps : BAND_DEPTH;
        const given_block block = {
            .multiplier = self,
            .b = {matrix_from(b->codes, i * layout.block_depth, 0), matrix_from(b->scales, i, 0),
                  matrix_from(b->zero_points, i, 0)},
            .columns = columns,
            .middle = b->codes.type == WEFT_UINT8 ? middle : 0,
        };
        for (size_t step = 0; step < steps; step += band) {
            pack_band(block, &layout, (uint8_t *)packed + i * layout.block_bytes, step,
                      at_most(step + band, steps));
        }
    }
}
