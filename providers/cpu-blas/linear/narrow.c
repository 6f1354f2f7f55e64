/* Decides how narrowly a constant's weights are packed. */
#include <stdio.h>

#include "providers/cpu-blas/linear/quantized.h"

/* Below this many rows or columns, scales and padding would take much of what is saved. */
enum {
    LEAST_NARROW_SIDE = 16
};

void narrow_multiplier(multiplier *self, const weft_node *node, size_t input, size_t depth,
                       size_t columns)
{
    const weft_type storage = host->storage_type(node, input);
    if (self->type != WEFT_FLOAT32 || depth < LEAST_NARROW_SIDE || columns < LEAST_NARROW_SIDE) {
        return;
    }
    if (storage == WEFT_INT8) {
        const weight_format format = {WEFT_INT8, SIMD_SAFE_DEPTH, .is_balanced = true};
        *self = quantized_multiplier(self->simd, format, depth);
    } else if (storage == WEFT_BFLOAT16 || storage == WEFT_FLOAT16) {
        *self = tiled_multiplier(self->simd);
        self->format.type = storage;
    }
}

format_name name_of_format(const weight_format *format)
{
    format_name name = {"plain"};
    if (format->type != WEFT_UNDEFINED) {
        (void)snprintf(name.text, sizeof(name.text), "%s%s by %zu%s",
                       format->is_balanced ? "balanced " : "", host->type_name(format->type),
                       format->block_depth, format->has_zero_points ? " with zero points" : "");
    }
    return name;
}
