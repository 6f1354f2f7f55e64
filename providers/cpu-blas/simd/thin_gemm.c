/*
 * The product of one or two strips of rows with weights that come from memory. A core has only so
 * many lines under way for each run of addresses that it reads, so several runs far apart arrive
 * half again as fast as one. The panels are therefore cut into STREAMS sections, which take turns.
 * The tiles of gemm.c for fewer than THIN_ROWS rows already read enough panels at once.
 */
#include "providers/cpu-blas/simd/tier.h"

enum {
    TURN_DEPTH = 32, /* a multiple of STREAMS */

    /*
     * The prefetches lead by about a turn, and each section's by more than the one before: sections
     * often lie a power of two apart, and would otherwise ask the same banks and cache sets at
     * once.
     */
    LEAD_BYTES = TURN_DEPTH * PANEL_WIDTH * sizeof(float) - 512,
    STAGGER_BYTES = 1024
};

typedef vec row_sums[PANEL_VECTORS];
typedef row_sums panel_sums[2 * TILE_ROWS];

/* One panel, over some steps of depth. */
typedef struct turn {
    const float *a;
    size_t a_step;
    const float *b;
    size_t depth;
    uintptr_t ahead;     /* where the first section is prefetched from */
    size_t ahead_stride; /* in bytes, to the same place in the next section */
    size_t ahead_step;   /* how many bytes all move on at a time */
} turn;

INLINE void add_step(row_sums *sums, ptrdiff_t rows, const float *a, const float *b,
                     simd_storage storage)
{
    UNROLL
    for (ptrdiff_t row = 0; row < rows; row++) {
        UNROLL
        for (ptrdiff_t v = 0; v < PANEL_VECTORS; v++) {
            sums[row][v] = vec_fma(vec_all(a[row]), vec_load_weights(b, v, storage), sums[row][v]);
        }
    }
}

/* Prefetches its share of what the turn reads, equally from all sections. */
INLINE void take_turn(row_sums *kept, turn now, ptrdiff_t rows, simd_storage storage)
{
    const size_t width = step_floats(storage);
    row_sums sums[TILE_ROWS];
    UNROLL
    for (ptrdiff_t i = 0; i < rows * PANEL_VECTORS; i++) {
        sums[i / PANEL_VECTORS][i % PANEL_VECTORS] = kept[i / PANEL_VECTORS][i % PANEL_VECTORS];
    }
    for (; now.depth >= STREAMS; now.depth -= STREAMS) {
        UNROLL
        for (size_t section = 0; section < STREAMS; section++) {
            prefetch_stream(now.ahead + section * now.ahead_stride, width * sizeof(float));
            add_step(sums, rows, now.a, now.b, storage);
            now.a += now.a_step;
            now.b += width;
        }
        now.ahead += now.ahead_step;
    }
    for (size_t step = 0; step < now.depth; step++) {
        add_step(sums, rows, now.a + step * now.a_step, now.b + step * width, storage);
    }
    UNROLL
    for (ptrdiff_t i = 0; i < rows * PANEL_VECTORS; i++) {
        kept[i / PANEL_VECTORS][i % PANEL_VECTORS] = sums[i / PANEL_VECTORS][i % PANEL_VECTORS];
    }
}

/* The unrolled loop makes a copy of the turn for each number of rows. */
INLINE void multiply_strip(row_sums *sums, const turn *now, size_t rows, simd_storage storage)
{
    UNROLL
    for (size_t candidate = smaller(THIN_ROWS, TILE_ROWS / 2); candidate <= TILE_ROWS;
         candidate++) {
        if (rows == candidate) {
            take_turn(sums, *now, (ptrdiff_t)candidate, storage);
        }
    }
}

/* Adds to `sums` for the panel at `b`, and those at the same place in the other sections. */
INLINE void multiply_sections(panel_sums *sums, const simd_gemm *block, const float *b,
                              size_t section_floats, simd_storage storage)
{
    const size_t width = step_floats(storage);
    const size_t strip_rows = block->rows > TILE_ROWS ? (block->rows + 1) / 2 : block->rows;
    for (size_t step = 0; step < block->depth; step += TURN_DEPTH) {
        turn now = {
            .a_step = block->rows,
            .depth = smaller(block->depth - step, TURN_DEPTH),
            .ahead = (uintptr_t)(b + step * width) + LEAD_BYTES,
            .ahead_stride = section_floats * sizeof(float) + STAGGER_BYTES,
            .ahead_step = width * sizeof(float) / (block->rows > TILE_ROWS ? 2 : 1),
        };
        for (size_t section = 0; section < STREAMS; section++) {
            now.b = b + section * section_floats + step * width;
            for (size_t row = 0; row < block->rows; row += strip_rows) {
                now.a = block->a + step * block->rows + row;
                multiply_strip(&sums[section][row], &now, smaller(block->rows - row, strip_rows),
                               storage);
                now.ahead += now.depth / STREAMS * now.ahead_step;
            }
        }
    }
}

static void start_sums(panel_sums sums, const simd_gemm *block, size_t column)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)block->rows; row++) {
        if (block->start == NULL) {
            memset(sums[row], 0, sizeof(sums[row]));
        } else {
            const float *start = block->start + row * block->start_stride + column;
            memcpy(sums[row], start, sizeof(sums[row]));
            prefetch_lines((uintptr_t)start + sizeof(sums[row]), 2 * sizeof(sums[row]));
        }
    }
}

static void store_sums(panel_sums sums, const simd_gemm *block, size_t column)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)block->rows; row++) {
        memcpy(block->out + row * block->out_stride + column, sums[row], sizeof(sums[row]));
    }
}

INLINE void multiply_columns(const simd_gemm *block, simd_storage storage)
{
    const size_t panel_floats = block->depth * step_floats(storage);
    const size_t section_columns = block->columns / STREAMS;
    for (size_t column = 0; column < section_columns; column += PANEL_WIDTH) {
        panel_sums sums[STREAMS];
        for (size_t section = 0; section < STREAMS; section++) {
            start_sums(sums[section], block, section * section_columns + column);
        }
        multiply_sections(sums, block, block->b + column / PANEL_WIDTH * panel_floats,
                          section_columns / PANEL_WIDTH * panel_floats, storage);
        for (size_t section = 0; section < STREAMS; section++) {
            store_sums(sums[section], block, section * section_columns + column);
        }
    }
}

static void thin_gemm(const simd_gemm *block)
{
    if (block->b_storage == SIMD_FLOAT32) {
        multiply_columns(block, SIMD_FLOAT32);
    } else if (block->b_storage == SIMD_BFLOAT16) {
        multiply_columns(block, SIMD_BFLOAT16);
    } else {
        multiply_columns(block, SIMD_FLOAT16);
    }
    for (ptrdiff_t row = 0; block->activation != NULL && row < (ptrdiff_t)block->rows; row++) {
        float *sums = block->out + row * block->out_stride;
        block->activation(sums, sums, block->columns);
    }
}

void TIER(simd_fill_thin_gemm)(simd_table *table)
{
    table->thin_gemm = thin_gemm;
    table->thin_rows = THIN_ROWS;
    table->thin_width = (size_t)STREAMS * PANEL_WIDTH;
}
