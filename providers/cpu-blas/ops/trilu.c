/* Trilu: zeroes what lies on one side of a diagonal of each matrix. */
#include <string.h>

#include "providers/common/ops/trilu.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

static weft_status run_trilu(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const bool upper = kept_attribute(call) != 0;
    const int64_t rows = out->dims[out->rank - 2];
    const int64_t columns = out->dims[out->rank - 1];
    const int64_t diagonal = trilu_diagonal(call);
    if (out->data != call->inputs[0]->data) {
        copy_tensor(call, out, call->inputs[0]);
    }
    const int64_t all_rows = (int64_t)out->count / columns;
    for (int64_t row = 0; row < all_rows; row++) {
        int64_t column = row % rows + diagonal;
        int64_t first = upper ? 0 : clamp(column + 1, 0, columns);
        int64_t end = upper ? clamp(column, 0, columns) : columns;
        memset(element_at(out->data, row * columns + first, out->type), 0,
               (size_t)(end - first) * element_size(out->type));
    }
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {TRILU_OPERATOR, .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0),
     .run = run_trilu},
};

weft_status register_trilu(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
