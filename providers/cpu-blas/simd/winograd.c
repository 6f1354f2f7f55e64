/* The two transforms of Winograd's F(2×2, 3×3), across channels. They only add and subtract. */
#include "providers/cpu-blas/simd/tier.h"

INLINE void spread_line(vec out[4], vec first, vec second, vec third, vec fourth)
{
    out[0] = first - third;
    out[1] = second + third;
    out[2] = third - second;
    out[3] = second - fourth;
}

static void spread_tile(const simd_tile *tile)
{
    const ptrdiff_t step = (ptrdiff_t)tile->channels;
    const ptrdiff_t row_stride = tile->row_stride;
    const ptrdiff_t term_stride = tile->term_stride;
    for (size_t i = 0; i < (size_t)step; i += LANES) {
        const float *pixels = tile->pixels + smaller(i, (size_t)step - LANES);
        float *terms = tile->terms + smaller(i, (size_t)step - LANES);
        vec rows[4][4];
        UNROLL
        for (ptrdiff_t row = 0; row < 4; row++) {
            const float *in = pixels + row * row_stride;
            spread_line(rows[row], vec_load(in), vec_load(in + step), vec_load(in + 2 * step),
                        vec_load(in + 3 * step));
        }
        UNROLL
        for (ptrdiff_t column = 0; column < 4; column++) {
            vec out[4];
            spread_line(out, rows[0][column], rows[1][column], rows[2][column], rows[3][column]);
            UNROLL
            for (ptrdiff_t row = 0; row < 4; row++) {
                vec_store(terms + (4 * row + column) * term_stride, out[row]);
            }
        }
    }
}

static void gather_tile(const simd_tile *tile)
{
    const ptrdiff_t step = (ptrdiff_t)tile->channels;
    const ptrdiff_t row_stride = tile->row_stride;
    const ptrdiff_t term_stride = tile->term_stride;
    for (size_t i = 0; i < (size_t)step; i += LANES) {
        const float *terms = tile->terms + smaller(i, (size_t)step - LANES);
        float *pixels = tile->pixels + smaller(i, (size_t)step - LANES);
        vec rows[4][2];
        UNROLL
        for (ptrdiff_t row = 0; row < 4; row++) {
            const float *in = terms + 4 * row * term_stride;
            const vec second = vec_load(in + term_stride);
            const vec third = vec_load(in + 2 * term_stride);
            rows[row][0] = vec_load(in) + second + third;
            rows[row][1] = second - third - vec_load(in + 3 * term_stride);
        }
        UNROLL
        for (ptrdiff_t column = 0; column < 2; column++) {
            float *out = pixels + column * step;
            vec_store(out, rows[0][column] + rows[1][column] + rows[2][column]);
            vec_store(out + row_stride, rows[1][column] - rows[2][column] - rows[3][column]);
        }
    }
}

void TIER(simd_fill_winograd)(simd_table *table)
{
    table->spread_tile = spread_tile;
    table->gather_tile = gather_tile;
}
