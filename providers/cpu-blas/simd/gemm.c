/*
 * The inner loops of the matrix product. A block is cut into strips of a few rows, and a strip
 * into tiles whose sums stay in registers. A tile takes as many panels as the registers allow, so
 * that even a strip of few rows has enough independent sums to keep the multipliers busy.
 */
#include "providers/cpu-blas/simd/tier.h"

enum {
    LEAD_BYTES = 3072,
    MOST_PANELS = 4,
    MOST_VECTORS = MOST_PANELS * PANEL_VECTORS
};

/* A strip's rows of the block's matrices, and its share of the prefetching. */
typedef struct strip {
    const float *a;
    const float *start;
    float *out;
    uintptr_t ahead;   /* the address to prefetch with the first panel */
    size_t ahead_step; /* how many bytes it moves at each step of depth */
} strip;

typedef vec tile_sums[TILE_ROWS][MOST_VECTORS];

/* One step of depth. Whichever of a and b has fewer values here is held in registers. */
INLINE void add_products(tile_sums sums, ptrdiff_t rows, ptrdiff_t vectors, const float *a,
                         ptrdiff_t a_row_stride, const float *b, ptrdiff_t b_panel_stride,
                         simd_storage storage)
{
    if (rows < vectors) {
        UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            vec weights = vec_load_weights(b + v / PANEL_VECTORS * b_panel_stride,
                                           v % PANEL_VECTORS, storage);
            UNROLL
            for (ptrdiff_t row = 0; row < rows; row++) {
                sums[row][v] = vec_fma(vec_all(a[row * a_row_stride]), weights, sums[row][v]);
            }
        }
        return;
    }
    UNROLL
    for (ptrdiff_t row = 0; row < rows; row++) {
        vec factor = vec_all(a[row * a_row_stride]);
        UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            vec weights = vec_load_weights(b + v / PANEL_VECTORS * b_panel_stride,
                                           v % PANEL_VECTORS, storage);
            sums[row][v] = vec_fma(factor, weights, sums[row][v]);
        }
    }
}

/*
 * The processor keeps ahead of a wide tile of floats by itself, but not of one that also widens.
 * Where a step is less than a line, each line would be asked for twice.
 */
INLINE void prefetch_halves(const float *b, ptrdiff_t panel_stride, ptrdiff_t panels,
                            simd_storage storage)
{
    if (storage != SIMD_FLOAT32 && step_floats(storage) * sizeof(float) == LINE_BYTES) {
        UNROLL
        for (ptrdiff_t panel = 0; panel < panels; panel++) {
            prefetch_far((uintptr_t)(b + panel * panel_stride) + LEAD_BYTES);
        }
    }
}

INLINE void multiply_tile(const simd_gemm *block, const strip *at, size_t panel, ptrdiff_t rows,
                          ptrdiff_t panels, simd_storage storage)
{
    const ptrdiff_t vectors = panels * PANEL_VECTORS;
    const size_t column = panel * PANEL_WIDTH;
    tile_sums sums;
    UNROLL
    for (ptrdiff_t row = 0; row < rows; row++) {
        UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            sums[row][v] =
                at->start == NULL
                    ? vec_all(0.0F)
                    : vec_load(at->start + row * block->start_stride + column + v * LANES);
        }
    }

    const ptrdiff_t panel_offset = (ptrdiff_t)panel * block->b_panel_stride;
    const float *a = at->a;
    const float *b = block->b + panel_offset;
    uintptr_t ahead = at->ahead + (size_t)panel_offset * sizeof(float);
    /* Unrolling pays when another thread shares the core, and so its decoder. */
#pragma GCC unroll 4
    for (size_t left = block->depth; left > 0; left--) {
        if (panels == 1 || rows > TILE_ROWS / 2) {
            /* One line, even if a step has two: with several strips, each moves on by less. */
            UNROLL
            for (ptrdiff_t i = 0; i < panels; i++) {
                prefetch_far(ahead + (size_t)(i * block->b_panel_stride) * sizeof(float));
            }
            ahead += at->ahead_step;
        } else {
            prefetch_halves(b, block->b_panel_stride, panels, storage);
        }
        add_products(sums, rows, vectors, a, block->a_row_stride, b, block->b_panel_stride,
                     storage);
        a += block->a_depth_stride;
        b += block->b_depth_stride;
    }

    float *out = at->out + column;
    const ptrdiff_t out_stride = block->out_stride;
    UNROLL
    for (ptrdiff_t row = 0; row < rows; row++) {
        UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            vec_store(out + row * out_stride + v * LANES, sums[row][v]);
        }
    }
}

INLINE void multiply_tiles(const simd_gemm *block, const strip *at, size_t panels, ptrdiff_t rows,
                           simd_storage storage)
{
    const size_t most = TILE_ROWS * TILE_PANELS / (size_t)rows;
    const size_t wide = most >= MOST_PANELS ? MOST_PANELS : most >= 2 ? 2 : 1;
    size_t panel = 0;
    for (; panel + wide <= panels; panel += wide) {
        multiply_tile(block, at, panel, rows, (ptrdiff_t)wide, storage);
    }
    if (wide > 2 && panel + 2 <= panels) {
        multiply_tile(block, at, panel, rows, 2, storage);
        panel += 2;
    }
    if (wide > 1 && panel < panels) {
        multiply_tile(block, at, panel, rows, 1, storage);
    }
}

/* The unrolled loop makes a copy of the tiles for each number of rows. */
INLINE void multiply_rows(const simd_gemm *block, const strip *at, size_t panels, size_t rows,
                          simd_storage storage)
{
    UNROLL
    for (size_t candidate = 1; candidate <= TILE_ROWS; candidate++) {
        if (rows == candidate) {
            multiply_tiles(block, at, panels, (ptrdiff_t)candidate, storage);
        }
    }
}

static void multiply_panels(const simd_gemm *block, const strip *at, size_t panels, size_t rows)
{
    if (block->b_storage == SIMD_FLOAT32) {
        multiply_rows(block, at, panels, rows, SIMD_FLOAT32);
    } else if (block->b_storage == SIMD_BFLOAT16) {
        multiply_rows(block, at, panels, rows, SIMD_BFLOAT16);
    } else {
        multiply_rows(block, at, panels, rows, SIMD_FLOAT16);
    }
}

/* The last columns, which are fewer than a panel, pass through a buffer as wide as one. */
static void multiply_edge(const simd_gemm *block, const strip *at, size_t rows)
{
    const size_t panel = block->columns / PANEL_WIDTH;
    const size_t column = panel * PANEL_WIDTH;
    const size_t bytes = (block->columns - column) * sizeof(float);
    float buffer[TILE_ROWS * PANEL_WIDTH] = {0};
    for (ptrdiff_t row = 0; at->start != NULL && row < (ptrdiff_t)rows; row++) {
        memcpy(buffer + row * PANEL_WIDTH, at->start + row * block->start_stride + column, bytes);
    }

    simd_gemm edge = *block;
    edge.b += (ptrdiff_t)panel * block->b_panel_stride;
    edge.start_stride = PANEL_WIDTH;
    edge.out_stride = PANEL_WIDTH;
    const strip buffered = {at->a, buffer, buffer, (uintptr_t)edge.b, 0};
    multiply_panels(&edge, &buffered, 1, rows);

    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        memcpy(at->out + row * block->out_stride + column, buffer + row * PANEL_WIDTH, bytes);
    }
}

static void gemm(const simd_gemm *block)
{
    const size_t strips = (block->rows + TILE_ROWS - 1) / TILE_ROWS;
    if (strips == 0) {
        return;
    }
    /* Each strip prefetches an equal part of each panel of the next block. */
    strip at = {.ahead = (uintptr_t)block->b};
    if (block->next_b != NULL) {
        at.ahead = (uintptr_t)block->next_b;
        at.ahead_step = (step_floats(block->b_storage) * sizeof(float) + strips - 1) / strips;
    }

    size_t done = 0;
    for (size_t left = strips; left > 0; left--) {
        /* Strips are of nearly equal height: seven rows are better as 4 + 3 than as 6 + 1. */
        const size_t rows = (block->rows - done + left - 1) / left;
        const ptrdiff_t first = (ptrdiff_t)done;
        at.a = block->a + first * block->a_row_stride;
        at.start = block->start == NULL ? NULL : block->start + first * block->start_stride;
        at.out = block->out + first * block->out_stride;
        multiply_panels(block, &at, block->columns / PANEL_WIDTH, rows);
        if (block->columns % PANEL_WIDTH != 0) {
            multiply_edge(block, &at, rows);
        }
        for (ptrdiff_t row = 0; block->activation != NULL && row < (ptrdiff_t)rows; row++) {
            float *sums = at.out + row * block->out_stride;
            block->activation(sums, sums, block->columns);
        }
        at.ahead += at.ahead_step * block->depth;
        done += rows;
    }
}

void TIER(simd_fill_gemm)(simd_table *table)
{
    table->gemm = gemm;
    table->panel_width = PANEL_WIDTH;
    table->tile_rows = TILE_ROWS;
    table->block_rows = BLOCK_ROWS;
    table->block_columns = BLOCK_COLUMNS;
    table->block_depth = BLOCK_DEPTH;
    table->narrow_rows = NARROW_ROWS;
}
