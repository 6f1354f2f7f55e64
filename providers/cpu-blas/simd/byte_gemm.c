/*
 * The product of many 8-bit rows with 8-bit weights, for tiers that multiply and add four bytes at
 * once. That wants four steps of each column together, so a tile's panels are regrouped first.
 */
#include "providers/cpu-blas/simd/tier.h"

#ifdef HAS_QUADS

enum {
    QUAD_DEPTH = 4,
    TILE_VECTORS = TILE_PANELS * PANEL_VECTORS,
    TILE_WIDTH = TILE_VECTORS * LANES,
    QUAD_BYTES = QUAD_DEPTH * TILE_WIDTH
};

/* The columns of one tile, for all strips. Their codes are in the job's `quads`. */
typedef struct band {
    vec scales[TILE_VECTORS];
    vec_bits zero_points[TILE_VECTORS];
    vec_bits sums[TILE_VECTORS]; /* of each column's codes */
    size_t column;
    uintptr_t ahead;   /* where the next band is prefetched from */
    size_t ahead_step; /* how many bytes that moves with each quad */
} band;

INLINE vec_bits load_bits(const uint8_t *from)
{
    vec_bits bits;
    memcpy(&bits, from, sizeof(bits));
    return bits;
}

/* Into the low half of each lane. */
INLINE vec_bits load_pairs(const uint8_t *from)
{
    typedef uint16_t pairs __attribute__((vector_size(2 * LANES)));
    pairs narrow;
    memcpy(&narrow, from, sizeof(narrow));
    return __builtin_convertvector(narrow, vec_bits);
}

static void regroup_vector(const simd_byte_gemm *job, band *at, size_t vector)
{
    /* Past the last column, the last panel stands in. */
    const size_t column = smaller(at->column + vector * LANES, job->columns - 1);
    const uint8_t *header = job->b + column / PANEL_WIDTH * job->panel_bytes;
    const size_t lane = vector % PANEL_VECTORS * LANES;
    const uint8_t *codes = header + PANEL_WIDTH * sizeof(float);
    at->scales[vector] = (vec)load_bits(header + lane * sizeof(float));
    at->zero_points[vector] = (vec_bits){0};
    if (job->has_zero_points) {
        at->zero_points[vector] = vec_load_lane_bytes(codes + lane);
        codes += PANEL_WIDTH;
    }

    uint8_t *out = job->quads + vector * sizeof(vec);
    vec_bits sums = {0};
    for (size_t step = 0; step < job->depth; step += QUAD_DEPTH) {
        const vec_bits quads = load_pairs(codes + simd_code_index(PANEL_WIDTH, step, lane)) |
                               load_pairs(codes + simd_code_index(PANEL_WIDTH, step + 2, lane))
                                   << 16;
        memcpy(out + step * TILE_WIDTH, &quads, sizeof(quads));
        sums = vec_add_quads(sums, (vec_bits){0} + 0x01010101U, quads);
    }
    at->sums[vector] = sums;
}

/* The scales are multiplied first and nothing is fused, as in integer_gemm.c. */
INLINE void store_sums(const simd_byte_gemm *job, const band *at, size_t row, size_t vector,
                       vec_bits sums)
{
    const size_t column = at->column + vector * LANES;
    if (column >= job->columns) {
        return;
    }
    const simd_byte_row *line = &job->lines[row];
    const size_t count = job->columns - column;
    vec result = vec_all(0.0F);
    if (job->start != NULL) {
        const float *start = job->start;
        result = vec_load_some(start + (ptrdiff_t)row * job->start_stride + column, count);
    }
    sums -= at->sums[vector] * line->zero_point + at->zero_points[vector] * line->sum;
    if (job->is_scaled) {
        result += __builtin_convertvector((vec_mask)sums, vec) * (at->scales[vector] * line->scale);
    } else {
        result = (vec)((vec_bits)result + sums);
    }
    vec_store_some((float *)job->out + (ptrdiff_t)row * job->out_stride + column, result, count);
}

/* Past the last row, that one stands in. */
static void multiply_tile(const simd_byte_gemm *job, const band *at, size_t first_row)
{
    const uint8_t *rows[TILE_ROWS];
    UNROLL
    for (size_t row = 0; row < TILE_ROWS; row++) {
        rows[row] = job->a + smaller(first_row + row, job->rows - 1) * job->depth;
    }
    vec_bits sums[TILE_ROWS][TILE_VECTORS] = {0};
    const uint8_t *quads = job->quads;
    uintptr_t ahead = at->ahead;
#pragma GCC unroll 2
    for (size_t step = 0; step < job->depth; step += QUAD_DEPTH) {
        prefetch_far(ahead);
        UNROLL
        for (size_t row = 0; row < TILE_ROWS; row++) {
            uint32_t bytes = 0;
            memcpy(&bytes, rows[row] + step, sizeof(bytes));
            UNROLL
            for (size_t v = 0; v < TILE_VECTORS; v++) {
                sums[row][v] = vec_add_quads(sums[row][v], (vec_bits){0} + bytes,
                                             load_bits(quads + v * sizeof(vec)));
            }
        }
        quads += QUAD_BYTES;
        ahead += at->ahead_step;
    }
    UNROLL
    for (size_t i = 0; i < (size_t)TILE_ROWS * TILE_VECTORS; i++) {
        const size_t row = i / TILE_VECTORS;
        if (first_row + row < job->rows) {
            store_sums(job, at, first_row + row, i % TILE_VECTORS, sums[row][i % TILE_VECTORS]);
        }
    }
}

static void byte_gemm(const simd_byte_gemm *job)
{
    const size_t strips = (job->rows + TILE_ROWS - 1) / TILE_ROWS;
    band at = {.ahead_step = (QUAD_BYTES + strips - 1) / strips};
    for (; at.column < job->columns; at.column += TILE_WIDTH) {
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            regroup_vector(job, &at, v);
        }
        at.ahead = (uintptr_t)job->b + (at.column + TILE_WIDTH) / PANEL_WIDTH * job->panel_bytes;
        for (size_t row = 0; row < job->rows; row += TILE_ROWS) {
            multiply_tile(job, &at, row);
            at.ahead += job->depth / QUAD_DEPTH * at.ahead_step;
        }
    }
}

static uint32_t make_unsigned(uint8_t *row, size_t count, bool is_signed)
{
    const uint8_t flip = is_signed ? 0x80 : 0;
    vec_bits sums = {0};
    uint32_t sum = 0;
    size_t i = 0;
    for (; i + sizeof(vec) <= count; i += sizeof(vec)) {
        const vec_bits bytes = load_bits(row + i) ^ flip * 0x01010101U;
        memcpy(row + i, &bytes, sizeof(bytes));
        sums = vec_add_quads(sums, bytes, (vec_bits){0} + 0x01010101U);
    }
    for (; i < count; i++) {
        row[i] ^= flip;
        sum += row[i];
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        sum += sums[lane];
    }
    return sum;
}

void TIER(simd_fill_byte_gemm)(simd_table *table)
{
    table->bytes = (simd_byte_kernels){byte_gemm, make_unsigned, TILE_WIDTH};
}

#else

void TIER(simd_fill_byte_gemm)(simd_table *table)
{
    table->bytes = (simd_byte_kernels){0};
}

#endif
