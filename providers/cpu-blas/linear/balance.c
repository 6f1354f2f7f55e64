/*
 * Rounds float32 weights to 8 bits. Scales by column are not enough: a transformer's largest
 * activations, hundreds of times the others, meet steps of depth whose weights hardly vary, and a
 * column's scale is far too coarse for those. So each step also gives up what all of its weights
 * have in common, and is then stretched until one of them fills the range of its column. Neither
 * can raise the bound on a weight's error, and the product undoes both in the rows of `a`.
 */
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/integer_layout.h"

#define LEAST_FACTOR 0x1p-20F

enum {
    BLOCK_FLOATS = SIMD_SAFE_DEPTH * SIMD_WIDEST_PANEL
};

/* One block of depth, across all panels. */
typedef struct band {
    const simd_table *simd;
    matrix b;
    size_t depth;
    size_t sections;
    size_t section_columns;
    size_t panels;
    float *offsets;
    float *factors;
    simd_weight_block block; /* the panel that was loaded last */
    float weights[BLOCK_FLOATS];
    float kept[BLOCK_FLOATS];
} band;

/* Spare columns repeat the first, since zeros would leave the steps nothing in common. */
static void load_panel(band *at, size_t panel)
{
    const size_t width = at->simd->panel_width;
    const size_t column = panel / at->sections * width;
    const size_t used = at_most(at->section_columns - column, width);
    const matrix from = matrix_from(at->b, 0, panel % at->sections * at->section_columns + column);
    const matrix to = dense_matrix(at->weights, WEFT_FLOAT32, width);
    const matrix first = {from.data, from.type, from.row_stride, 0};
    copy_matrix(at->simd, to, from, at->depth, used);
    copy_matrix(at->simd, matrix_from(to, 0, used), first, at->depth, width - used);
    clear_matrix(matrix_from(to, at->depth, 0), at->block.depth - at->depth, width);
}

/* Returns whether any step's weights, so far, are all of one sign. */
static bool settle_offsets(band *at)
{
    const size_t width = at->simd->panel_width;
    bool any = false;
    for (size_t step = 0; step < at->block.depth; step++) {
        const float *kept = at->kept + step * width;
        float nearest = kept[0];
        for (size_t column = 1; column < width && nearest != 0.0F; column++) {
            if (signbit(kept[column]) != signbit(nearest)) {
                nearest = 0.0F;
            } else if (fabsf(kept[column]) < fabsf(nearest)) {
                nearest = kept[column];
            }
        }
        at->offsets[step] = isfinite(nearest) ? nearest : 0.0F;
        any |= at->offsets[step] != 0.0F;
    }
    return any;
}

/* Most matrices show within a panel or two that they have no offsets. */
static bool find_offsets(band *at)
{
    load_panel(at, 0);
    memcpy(at->kept, at->weights, at->block.depth * at->simd->panel_width * sizeof(float));
    for (size_t panel = 1; panel < at->panels; panel++) {
        const bool is_power_of_two = (panel & (panel - 1)) == 0;
        if (is_power_of_two && !settle_offsets(at)) {
            return false;
        }
        load_panel(at, panel);
        at->simd->integer.find_offsets(at->kept, &at->block);
    }
    return settle_offsets(at);
}

static void find_factors(band *at)
{
    const size_t width = at->simd->panel_width;
    memset(at->kept, 0, sizeof(at->kept));
    for (size_t panel = 0; panel < at->panels; panel++) {
        load_panel(at, panel);
        at->simd->integer.find_factors(at->kept, &at->block);
    }
    for (size_t step = 0; step < at->block.depth; step++) {
        at->factors[step] = fmaxf(at->simd->largest(at->kept + step * width, width), LEAST_FACTOR);
    }
}

void pack_balanced(const multiplier *self, void *packed, matrix b, const weight_layout *shape)
{
    const integer_layout layout = lay_out_integers(self, shape->depth);
    uint8_t *out = packed;
    band at = {
        .simd = self->simd,
        .sections = shape->sections,
        .section_columns = shape->columns / shape->sections,
    };
    at.panels = parts_of(at.section_columns, self->simd->panel_width) * at.sections;
    for (size_t panel = 0; panel < at.panels; panel++) {
        link_step_terms(&layout, out + panel * layout.panel_bytes,
                        (at.panels - panel) * layout.panel_bytes);
    }
    const step_terms terms = find_step_terms(&layout, out);
    *terms.has_offsets = false;
    for (size_t i = 0; i < layout.blocks; i++) {
        const size_t step = i * layout.block_depth;
        at.b = matrix_from(b, step, 0);
        at.depth = at_most(shape->depth - step, layout.block_depth);
        at.offsets = terms.offsets + step;
        at.factors = terms.factors + step;
        at.block = (simd_weight_block){round_up(at.depth, SIMD_GROUP_DEPTH), at.weights, at.offsets,
                                       at.factors};
        *terms.has_offsets |= find_offsets(&at);
        find_factors(&at);
        for (size_t panel = 0; panel < at.panels; panel++) {
            load_panel(&at, panel);
            self->simd->integer.encode(out + panel * layout.panel_bytes + i * layout.block_bytes,
                                       &at.block);
        }
    }
}

void unpack_balanced(const multiplier *self, matrix out, const void *packed, size_t depth,
                     size_t column)
{
    const size_t width = self->simd->panel_width;
    const integer_layout layout = lay_out_integers(self, depth);
    const uint8_t *block = (const uint8_t *)packed + column / width * layout.panel_bytes;
    const step_terms terms = find_step_terms(&layout, block);
    const size_t lane = column % width;
    for (size_t first = 0; first < depth; first += layout.block_depth) {
        const uint8_t *header = block + first / layout.block_depth * layout.block_bytes;
        const int8_t *codes = (const int8_t *)header + layout.header_bytes;
        const size_t end = at_most(first + layout.block_depth, depth);
        float scale = 0.0F;
        memcpy(&scale, header + lane * sizeof(float), sizeof(scale));
        for (size_t step = first; step < end; step++) {
            const float code = codes[simd_code_index(width, step - first, lane)];
            ((float *)out.data)[(ptrdiff_t)step * out.row_stride] =
                terms.offsets[step] + code * scale * terms.factors[step];
        }
    }
}
