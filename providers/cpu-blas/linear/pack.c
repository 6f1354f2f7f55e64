/* Lays out the right-hand side of a product in the order in which its multiplier reads it. */
#include <stdio.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/integer_layout.h"

/* Rows of b that are packed together, so that a wide row-major b is read a page at a time. */
enum {
    PACKED_ROWS = 128
};

/* Of the elements of a b that does not pack integers. */
static weft_type packed_type(const multiplier *self)
{
    return self->format.type == WEFT_UNDEFINED ? self->type : self->format.type;
}

/* A part of a panel. Halves are converted all at once, since a panel's rows are so short. */
static void fill_panel(const multiplier *self, matrix panel, matrix b, size_t rows, size_t used)
{
    const size_t width = self->simd->panel_width;
    float floats[PACKED_ROWS * SIMD_WIDEST_PANEL];
    const matrix staged = {floats, self->type, (ptrdiff_t)width, 1};
    const matrix wide = panel.type == self->type ? panel : staged;
    clear_matrix(matrix_from(wide, 0, used), rows, width - used);
    copy_matrix(self->simd, wide, b, rows, used);
    if (panel.type != self->type) {
        copy_matrix(self->simd, panel, wide, 1, rows * width);
    }
}

/* Packs each panel `spacing` columns after the one before. */
static void pack_panels(const multiplier *self, void *packed, size_t spacing, matrix b,
                        size_t depth, size_t columns)
{
    const size_t width = self->simd->panel_width;
    const weft_type type = packed_type(self);
    const size_t band = b.column_stride == 1 || type != self->type ? PACKED_ROWS : depth;
    for (size_t row = 0; row < depth; row += band) {
        size_t rows = at_most(depth - row, band);
        matrix next = packed_matrix(self, packed, depth);
        for (size_t column = 0; column < columns; column += width) {
            matrix panel = matrix_from(next, 0, column / width * spacing);
            size_t used = at_most(columns - column, width);
            if (self->packs_panels) {
                fill_panel(self, matrix_from(dense_matrix(panel.data, type, width), row, 0),
                           matrix_from(b, row, column), rows, used);
                continue;
            }
            panel = matrix_from(panel, row, 0);
            for (size_t unused = used; unused < width; unused++) {
                clear_matrix(transposed(matrix_from(panel, 0, unused)), 1, rows);
            }
            copy_matrix(self->simd, panel, matrix_from(b, row, column), rows, used);
        }
    }
}

void pack_matrix(const multiplier *self, void *packed, matrix b, size_t depth, size_t columns)
{
    pack_panels(self, packed, self->simd->panel_width, b, depth, columns);
}

size_t packed_column_bytes(const multiplier *self, size_t depth)
{
    if (packs_integers(self)) {
        return lay_out_integers(self, depth).panel_bytes / self->simd->panel_width;
    }
    return depth * element_size(packed_type(self));
}

void unpack_column(const multiplier *self, matrix out, const void *packed, size_t depth,
                   size_t column)
{
    if (self->format.is_balanced) {
        unpack_balanced(self, out, packed, depth, column);
        return;
    }
    const size_t width = self->packs_panels ? self->simd->panel_width : 1;
    const void *panel = matrix_at(packed_matrix(self, packed, depth), 0, column - column % width);
    const matrix from =
        matrix_from(dense_matrix(panel, packed_type(self), width), 0, column % width);
    copy_matrix(self->simd, transposed(out), transposed(from), 1, depth);
}

size_t packed_size(const multiplier *self, const weight_layout *layout)
{
    size_t columns = packed_columns(self, layout->columns / layout->sections) * layout->sections;
    size_t size = 0;
    const size_t column_bytes = packed_column_bytes(self, layout->depth);
    const size_t trailer = self->format.is_balanced ? step_terms_bytes(layout->depth) : 0;
    const bool overflows = __builtin_mul_overflow(columns, column_bytes, &size) ||
                           __builtin_add_overflow(size, trailer, &size);
    return overflows ? SIZE_MAX : size;
}

void pack_weights(const multiplier *self, void *packed, const void *weights, weft_type type,
                  const weight_layout *layout)
{
    const size_t width = self->simd->panel_width;
    const size_t depth = layout->depth;
    const size_t section_columns = layout->columns / layout->sections;
    for (size_t i = 0; i < layout->count; i++) {
        const void *source = element_at(weights, (ptrdiff_t)(i * depth * layout->columns), type);
        matrix b = layout->transposed ? transposed(dense_matrix(source, type, depth))
                                      : dense_matrix(source, type, layout->columns);
        char *out = (char *)packed + i * packed_size(self, layout);
        if (self->format.is_balanced) {
            pack_balanced(self, out, b, layout);
            continue;
        }
        for (size_t section = 0; section < layout->sections; section++) {
            size_t offset = section * width * packed_column_bytes(self, depth);
            pack_panels(self, out + offset, layout->sections * width,
                        matrix_from(b, 0, section * section_columns), depth, section_columns);
        }
    }
}

typedef struct constant_weights {
    const multiplier *multiplier;
    weft_node *node;
    size_t input;
    const weight_layout *layout;
} constant_weights;

static weft_status pack_constant(void *user, void *packed)
{
    const constant_weights *weights = user;
    const void *data = NULL;
    TRY(host->constant_data(weights->node, weights->input, &data));
    pack_weights(weights->multiplier, packed, data, host->input_type(weights->node, weights->input),
                 weights->layout);
    return WEFT_OK;
}

weft_status share_weights(const multiplier *self, weft_node *node, size_t input,
                          const weight_layout *layout, const void **packed)
{
    if (host->constant(node, input)->count == 0) {
        return WEFT_OK;
    }
    size_t bytes = 0;
    if (__builtin_mul_overflow(packed_size(self, layout), layout->count, &bytes) ||
        bytes == SIZE_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "input %zu is too large to pack", input);
    }
    char name[192];
    (void)snprintf(name, sizeof(name), "%zu of %zu by %zu in %zu%s, %s", layout->count,
                   layout->depth, layout->columns, layout->sections,
                   layout->transposed ? ", transposed" : "", name_of_format(&self->format).text);
    constant_weights weights = {self, node, input, layout};
    TRY(host->shared_pack(node, name, WEFT_INPUT(input), bytes, pack_constant, &weights, packed));
    host->drop_constant(node, input);
    return WEFT_OK;
}
