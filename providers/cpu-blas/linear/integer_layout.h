/*
 * Where the parts of a packed matrix of integers lie. simd/integer.h describes a panel's blocks.
 *
 * A balanced matrix, which is what Weft rounds itself, also has an offset and a factor for each
 * step of depth. They follow the last panel, and each panel ends with its distance from them, so
 * that a product can begin at any panel.
 */
#ifndef CPU_BLAS_LINEAR_INTEGER_LAYOUT_H
#define CPU_BLAS_LINEAR_INTEGER_LAYOUT_H

#include "providers/cpu-blas/linear/quantized.h"

typedef struct integer_layout {
    size_t blocks;
    size_t block_depth;
    size_t padded_block; /* to whole groups, as the last block is too */
    size_t padded_depth;
    size_t header_bytes; /* these three are of one panel */
    size_t block_bytes;
    size_t panel_bytes;
} integer_layout;

integer_layout lay_out_integers(const multiplier *self, size_t depth);

/* Each array has padded_depth elements. */
typedef struct step_terms {
    bool *has_offsets;
    float *offsets;
    float *factors;
} step_terms;

size_t step_terms_bytes(size_t depth);
void link_step_terms(const integer_layout *layout, uint8_t *panel, size_t distance);
step_terms find_step_terms(const integer_layout *layout, const uint8_t *panel);

/* Rounds and packs one float32 matrix for a multiplier whose format is balanced. */
void pack_balanced(const multiplier *self, void *packed, matrix b, const weight_layout *shape);

/* As unpack_column(), for such a matrix. */
void unpack_balanced(const multiplier *self, matrix out, const void *packed, size_t depth,
                     size_t column);

#endif
