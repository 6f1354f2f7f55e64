/*
 * The product of 16-bit rows with weights of 8 or 4 bits, which are widened in registers. Products
 * of bytes, as in byte_gemm.c, would be no quicker on AVX2, where they must be widened afterwards
 * and could saturate.
 */
#include "providers/cpu-blas/simd/tier.h"

enum {
    PAIR_BYTES = 2 * PANEL_WIDTH,
    GROUP_PAIRS = SIMD_GROUP_DEPTH / 2
};

/* A few rows and one panel. */
typedef struct tile {
    size_t first_row;
    size_t rows;
    const uint8_t *b;
    float *out; /* or the bits of integers */
    ptrdiff_t out_stride;
    uintptr_t ahead;     /* where the first stream is prefetched from */
    size_t ahead_stride; /* in bytes, to the same place in the next stream */
    size_t ahead_step;   /* how many bytes all move on with each group */
} tile;

typedef vec_bits tile_sums[TILE_ROWS][PANEL_VECTORS];

#ifdef HAS_BYTE_DOTS

INLINE void add_group(tile_sums sums, size_t rows, const int16_t *a, const uint8_t *group,
                      bool has_nibbles)
{
    UNROLL
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        const byte_group weights = load_byte_group(group + v * 2 * LANES, PAIR_BYTES, has_nibbles);
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            sums[row][v] = vec_add_group(sums[row][v], a + row * SIMD_GROUP_DEPTH, &weights);
        }
    }
}

#else

INLINE vec_shorts load_pair(const uint8_t *group, size_t pair, size_t vector, bool has_nibbles)
{
    if (!has_nibbles) {
        return vec_load_bytes(group + pair * PAIR_BYTES + vector * 2 * LANES);
    }
    const vec_shorts both = vec_load_bytes(group + pair / 2 * PAIR_BYTES + vector * 2 * LANES);
    typedef uint16_t unsigned_shorts __attribute__((vector_size(sizeof(vec))));
    return pair % 2 == 0 ? (vec_shorts)((unsigned_shorts)both << 12) >> 12 : both >> 4;
}

INLINE void add_pair(tile_sums sums, size_t rows, const int16_t *a, const uint8_t *group,
                     size_t pair, bool has_nibbles)
{
    vec_shorts weights[PANEL_VECTORS];
    UNROLL
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        weights[v] = load_pair(group, pair, v, has_nibbles);
    }
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        const vec_shorts factors = vec_all_pairs(a + row * SIMD_GROUP_DEPTH + 2 * pair);
        UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            sums[row][v] = vec_add_pairs(sums[row][v], factors, weights[v]);
        }
    }
}

INLINE void add_group(tile_sums sums, size_t rows, const int16_t *a, const uint8_t *group,
                      bool has_nibbles)
{
    UNROLL
    for (size_t pair = 0; pair < GROUP_PAIRS; pair++) {
        add_pair(sums, rows, a, group, pair, has_nibbles);
    }
}

#endif

/* Returns the end of the span's codes. */
INLINE const uint8_t *sum_span(tile_sums sums, tile *at, size_t rows, const int16_t *a,
                               const uint8_t *codes, size_t depth, bool has_nibbles)
{
    const size_t group_bytes = GROUP_PAIRS * PAIR_BYTES / (has_nibbles ? 2 : 1);
    const int16_t *end = a + depth * rows;
    UNROLL
    for (size_t i = 0; i < rows * PANEL_VECTORS; i++) {
        sums[i / PANEL_VECTORS][i % PANEL_VECTORS] = (vec_bits){0};
    }
    do {
        UNROLL
        for (size_t stream = 0; stream < STREAMS; stream++) {
            prefetch_stream(at->ahead + stream * at->ahead_stride, group_bytes / STREAMS);
        }
        add_group(sums, rows, a, codes, has_nibbles);
        a += rows * SIMD_GROUP_DEPTH;
        codes += group_bytes;
        at->ahead += at->ahead_step;
    } while (a < end);
    return codes;
}

INLINE void subtract_zero_points(tile_sums sums, size_t rows, const uint8_t *zero_points,
                                 const uint32_t *a_sums)
{
    UNROLL
    for (size_t v = 0; v < PANEL_VECTORS; v++) {
        const vec_bits points = vec_load_lane_bytes(zero_points + v * LANES);
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            sums[row][v] -= points * a_sums[row];
        }
    }
}

/* The scales are multiplied first and nothing is fused, as in the graphs that spell this out. */
INLINE void add_sums(const tile *at, tile_sums sums, size_t rows, const uint8_t *scales,
                     const float *a_scales)
{
    UNROLL
    for (size_t i = 0; i < rows * PANEL_VECTORS; i++) {
        const size_t row = i / PANEL_VECTORS;
        const size_t v = i % PANEL_VECTORS;
        float *out = at->out + (ptrdiff_t)row * at->out_stride + v * LANES;
        if (a_scales == NULL) {
            vec_store(out, (vec)((vec_bits)vec_load(out) + sums[row][v]));
        } else {
            vec scale;
            memcpy(&scale, scales + v * sizeof(vec), sizeof(vec));
            const vec sum = __builtin_convertvector((vec_mask)sums[row][v], vec);
            vec_store(out, vec_load(out) + sum * (scale * a_scales[at->first_row + row]));
        }
    }
}

INLINE void multiply_spans(const simd_integer_gemm *job, tile at, size_t rows, bool has_nibbles)
{
    const int16_t *a = job->a + at.first_row * job->depth;
    const size_t scale_bytes = PANEL_WIDTH * sizeof(float);
    const uint8_t *codes = at.b;
    size_t span = 0;
    for (size_t step = 0; step < job->depth;) {
        const uint8_t *block = codes;
        const size_t end = step + smaller(job->depth - step, job->block_depth);
        codes += scale_bytes + (job->a_sums != NULL ? PANEL_WIDTH : 0);
        for (; step < end; span++) {
            const size_t depth = smaller(end - step, job->span_depth);
            tile_sums sums;
            codes = sum_span(sums, &at, rows, a + step * rows, codes, depth, has_nibbles);
            if (job->a_sums != NULL) {
                subtract_zero_points(sums, rows, block + scale_bytes,
                                     job->a_sums + span * job->rows + at.first_row);
            }
            add_sums(&at, sums, rows, block, job->a_scales);
            step += depth;
        }
    }
}

/* The unrolled loop makes a copy of the tile for each number of rows. */
static void multiply_tile(const simd_integer_gemm *job, const tile *at)
{
    UNROLL
    for (size_t rows = 1; rows <= TILE_ROWS; rows++) {
        if (rows == at->rows && job->has_nibbles) {
            multiply_spans(job, *at, rows, true);
        } else if (rows == at->rows) {
            multiply_spans(job, *at, rows, false);
        }
    }
}

/* The last columns, if they are fewer than a panel, pass through a buffer as wide as one. */
static void multiply_panel(const simd_integer_gemm *job, tile *at, size_t panel)
{
    const size_t column = panel * PANEL_WIDTH;
    float *out = (float *)job->out + (ptrdiff_t)at->first_row * job->out_stride + column;
    at->b = job->b + panel * job->panel_bytes;
    if (job->columns - column >= PANEL_WIDTH) {
        at->out = out;
        at->out_stride = job->out_stride;
        multiply_tile(job, at);
        return;
    }
    const size_t bytes = (job->columns - column) * sizeof(float);
    float buffer[TILE_ROWS * PANEL_WIDTH] = {0};
    tile edge = *at;
    edge.out = buffer;
    edge.out_stride = PANEL_WIDTH;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)at->rows; row++) {
        memcpy(buffer + row * PANEL_WIDTH, out + row * job->out_stride, bytes);
    }
    multiply_tile(job, &edge);
    for (ptrdiff_t row = 0; row < (ptrdiff_t)at->rows; row++) {
        memcpy(out + row * job->out_stride, buffer + row * PANEL_WIDTH, bytes);
    }
}

/*
 * One strip uses each weight once, as it comes from memory. The panels are cut into sections that
 * take turns, and a round of them prefetches the next panel of every section.
 */
static void multiply_strip(const simd_integer_gemm *job, size_t panels, size_t group_share)
{
    const size_t section_panels = (panels + STREAMS - 1) / STREAMS;
    tile at = {
        .rows = job->rows,
        .ahead_stride = section_panels * job->panel_bytes,
        .ahead_step = group_share,
    };
    for (size_t round = 0; round < section_panels; round++) {
        at.ahead = (uintptr_t)job->b + (round + 1) * job->panel_bytes;
        for (size_t panel = round; panel < panels; panel += section_panels) {
            multiply_panel(job, &at, panel);
            at.ahead += job->panel_bytes / STREAMS;
        }
    }
}

/* Each strip prefetches an equal part of as many panels again, which the caller will take next. */
static void multiply_strips(const simd_integer_gemm *job, size_t panels, size_t group_share)
{
    const size_t strips = (job->rows + TILE_ROWS - 1) / TILE_ROWS;
    tile at = {
        .ahead = (uintptr_t)job->b + panels * job->panel_bytes,
        .ahead_stride = (group_share + strips - 1) / strips,
    };
    at.ahead_step = STREAMS * at.ahead_stride;
    for (; at.first_row < job->rows; at.first_row += TILE_ROWS) {
        at.rows = smaller(job->rows - at.first_row, TILE_ROWS);
        for (size_t panel = 0; panel < panels; panel++) {
            multiply_panel(job, &at, panel);
            at.ahead += job->panel_bytes / strips;
        }
    }
}

static void integer_gemm(const simd_integer_gemm *job)
{
    const size_t panels = (job->columns + PANEL_WIDTH - 1) / PANEL_WIDTH;
    /* The bytes that each stream must fetch for every group that is multiplied. */
    const size_t group_share = job->panel_bytes / (job->depth / SIMD_GROUP_DEPTH * STREAMS);
    if (job->rows <= TILE_ROWS) {
        multiply_strip(job, panels, group_share);
    } else {
        multiply_strips(job, panels, group_share);
    }
}

void TIER(simd_fill_integer_gemm)(simd_table *table)
{
    table->integer.gemm = integer_gemm;
}
