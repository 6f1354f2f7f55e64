/*
 * Products with packed integers: brings a block of rows to 16 bits, and passes it by the weights.
 * Some rows of 8 bits go to bytes.c instead.
 */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/bytes.h"

enum {
    LINE_BYTES = 64,
    STAGED_ROWS = 8,               /* of a strided `a`, which are copied together */
    ROW_BLOCK_BYTES = 192 * 1024,  /* with two blocks of b, within a 512 KB second-level cache */
    COLUMN_BLOCK_BYTES = 48 * 1024 /* of b */
};

/* A block of the rows of `a`, in the scratch. */
typedef struct row_block {
    const multiplier *multiplier;
    const product *job;
    integer_layout layout;
    step_terms terms; /* all NULL unless b is balanced */
    size_t span_depth;
    size_t first_row;
    size_t rows;
    int16_t *elements;
    float *scales;
    float *offsets; /* what the offsets of b's steps add to all of a row's results */
    uint32_t *sums;
    float *staged;
    float *spare;  /* one row */
    int16_t *line; /* one row, before it takes its place in a strip */
} row_block;

static size_t row_bytes(const integer_layout *layout)
{
    const size_t spans = layout->blocks * parts_of(layout->padded_block, SIMD_SAFE_DEPTH);
    return layout->padded_depth * sizeof(int16_t) + 2 * sizeof(float) + spans * sizeof(uint32_t);
}

static size_t staging_bytes(const integer_layout *layout)
{
    const size_t step_bytes = (STAGED_ROWS + 1) * sizeof(float) + sizeof(int16_t);
    return round_up(layout->padded_depth * step_bytes, LINE_BYTES);
}

static void round_row(const row_block *block, size_t row, const float *in)
{
    const simd_table *simd = block->multiplier->simd;
    const size_t depth = block->job->depth;
    if (block->terms.factors != NULL) {
        if (*block->terms.has_offsets) {
            simd->binary[SIMD_MUL](block->spare, in, 1, block->terms.offsets, 1, depth);
            block->offsets[row] = simd->sum(block->spare, depth);
        }
        simd->binary[SIMD_MUL](block->spare, in, 1, block->terms.factors, 1, depth);
        in = block->spare;
    }
    block->scales[row] = simd->integer.quantize_row(block->line, in, depth);
}

static void widen_row(const row_block *block, size_t row, const uint8_t *in)
{
    const product *job = block->job;
    const simd_coding coding = coding_of_row(job, block->first_row + row);
    block->multiplier->simd->integer.widen_row(block->line, in, job->depth, coding.is_signed,
                                               (int16_t)coding.zero_point);
    block->scales[row] = coding.scale;
}

/* Pads each of the row's blocks with zeros, as b's are padded. */
static void pad_line(const row_block *block)
{
    const integer_layout *layout = &block->layout;
    int16_t *elements = block->line;
    const size_t unpadded = layout->block_depth == layout->padded_block ? layout->blocks - 1 : 0;
    for (size_t i = layout->blocks; i-- > unpadded;) {
        const size_t first = i * layout->block_depth;
        const size_t used = at_most(block->job->depth - first, layout->block_depth);
        int16_t *to = elements + i * layout->padded_block;
        if (to != elements + first) {
            memmove(to, elements + first, used * sizeof(*to));
        }
        memset(to + used, 0, (round_up(used, SIMD_GROUP_DEPTH) - used) * sizeof(*to));
    }
}

static void sum_spans(const row_block *block, size_t row)
{
    const integer_layout *layout = &block->layout;
    const int16_t *elements = block->line;
    size_t span = 0;
    for (size_t first = 0; first < layout->padded_depth; first += layout->padded_block) {
        const size_t end = at_most(first + layout->padded_block, layout->padded_depth);
        for (size_t step = first; step < end; step += block->span_depth) {
            block->sums[span++ * block->rows + row] = block->multiplier->simd->integer.sum_row(
                elements + step, at_most(end - step, block->span_depth));
        }
    }
}

static void store_line(const row_block *block, size_t row)
{
    const size_t depth = block->layout.padded_depth;
    const size_t first = row - row % block->multiplier->simd->tile_rows;
    const size_t rows = at_most(block->rows - first, block->multiplier->simd->tile_rows);
    const int16_t *from = block->line;
    int16_t *to = block->elements + first * depth + (row - first) * SIMD_GROUP_DEPTH;
    for (size_t step = 0; step < depth; step += SIMD_GROUP_DEPTH) {
        memcpy(to + step * rows, from + step, SIMD_GROUP_DEPTH * sizeof(*to));
    }
}

static void load_rows(const row_block *block)
{
    const product *job = block->job;
    for (size_t first = 0; first < block->rows; first += STAGED_ROWS) {
        const size_t count = at_most(block->rows - first, STAGED_ROWS);
        matrix a = matrix_from(job->a, block->first_row + first, 0);
        if (a.column_stride != 1) {
            const matrix staged = dense_matrix(block->staged, a.type, job->depth);
            copy_matrix(block->multiplier->simd, staged, a, count, job->depth);
            a = staged;
        }
        for (size_t row = first; row < first + count; row++) {
            if (a.type == WEFT_FLOAT32) {
                round_row(block, row, matrix_at(a, row - first, 0));
            } else {
                widen_row(block, row, matrix_at(a, row - first, 0));
            }
            pad_line(block);
            store_line(block, row);
            if (block->multiplier->format.has_zero_points) {
                sum_spans(block, row);
            }
        }
    }
}

static void multiply_columns(const row_block *block, size_t column, size_t columns)
{
    const multiplier *self = block->multiplier;
    product part = *block->job;
    part.rows = block->rows;
    part.columns = columns;
    part.start = matrix_from(part.start, block->first_row, column);
    part.out = matrix_from(part.out, block->first_row, column);
    start_product(self, &part);
    const bool has_offsets = block->terms.has_offsets != NULL && *block->terms.has_offsets;
    for (size_t row = 0; has_offsets && row < part.rows; row++) {
        float *out = matrix_at(part.out, row, 0);
        self->simd->binary[SIMD_ADD](out, out, 1, block->offsets + row, 0, columns);
    }
    self->simd->integer.gemm(&(simd_integer_gemm){
        .rows = part.rows,
        .columns = columns,
        .depth = block->layout.padded_depth,
        .block_depth = block->layout.padded_block,
        .span_depth = block->span_depth,
        .a = block->elements,
        .a_scales = part.out.type == WEFT_FLOAT32 ? block->scales : NULL,
        .a_sums = self->format.has_zero_points ? block->sums : NULL,
        .b = matrix_at(part.b, 0, column),
        .panel_bytes = block->layout.panel_bytes,
        .has_nibbles = self->format.type == WEFT_INT4,
        .out = part.out.data,
        .out_stride = part.out.row_stride,
    });
    activate_product(&part);
}

/* The most rows in a block. */
static size_t rows_that_fit(const simd_table *simd, const integer_layout *layout)
{
    const size_t rows = at_most(ROW_BLOCK_BYTES / row_bytes(layout), simd->block_rows);
    const size_t least = 4 * simd->tile_rows;
    return rows < least ? least : rows;
}

/* Returns how many rows there is room for. */
static size_t place_rows(row_block *block, char *scratch)
{
    const simd_table *simd = block->multiplier->simd;
    const size_t depth = block->layout.padded_depth;
    const size_t fit = rows_that_fit(simd, &block->layout);
    const size_t rows = even_part(block->job->rows, fit - fit % simd->tile_rows, simd->tile_rows);
    block->spare = (float *)scratch;
    block->staged = block->spare + depth;
    block->line = (int16_t *)(block->staged + STAGED_ROWS * depth);
    block->elements = (int16_t *)(scratch + staging_bytes(&block->layout));
    block->scales = (float *)(block->elements + rows * depth);
    block->offsets = block->scales + rows;
    block->sums = (uint32_t *)(block->offsets + rows);
    return rows;
}

static void compute_quantized(const multiplier *self, const product *job, void *scratch)
{
    row_block block = {self, job, .layout = lay_out_integers(self, job->depth)};
    if (suits_bytes(self, job, &block.layout)) {
        multiply_bytes(self, job, &block.layout, scratch);
        return;
    }
    block.span_depth = job->a.type == WEFT_FLOAT32 ? SIMD_SAFE_DEPTH : block.layout.padded_block;
    if (self->format.is_balanced) {
        block.terms = find_step_terms(&block.layout, job->b.data);
    }
    const size_t most_rows = place_rows(&block, scratch);

    /* One strip of rows uses each weight once, so there is nothing for a cache to keep. */
    const size_t panels = parts_of(COLUMN_BLOCK_BYTES, block.layout.panel_bytes);
    const size_t most_columns =
        job->rows <= self->simd->tile_rows ? job->columns : panels * self->simd->panel_width;
    for (; block.first_row < job->rows; block.first_row += most_rows) {
        block.rows = at_most(job->rows - block.first_row, most_rows);
        load_rows(&block);
        for (size_t column = 0; column < job->columns; column += most_columns) {
            multiply_columns(&block, column, at_most(job->columns - column, most_columns));
        }
    }
}

multiplier quantized_multiplier(const simd_table *simd, weight_format format, size_t depth)
{
    multiplier made = {
        .simd = simd, .type = WEFT_FLOAT32, .format = format, .compute = compute_quantized};
    if (depth > SIZE_MAX / 1024) {
        made.scratch_size = SIZE_MAX - SIZE_MAX % LINE_BYTES; /* which no call can get */
        return made;
    }
    const integer_layout layout = lay_out_integers(&made, depth);
    const size_t for_shorts =
        staging_bytes(&layout) + rows_that_fit(simd, &layout) * row_bytes(&layout);
    const size_t for_bytes = byte_scratch_size(&made, &layout);
    made.scratch_size = round_up(for_shorts > for_bytes ? for_shorts : for_bytes, LINE_BYTES);
    return made;
}
