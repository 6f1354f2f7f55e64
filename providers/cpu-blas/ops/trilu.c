/* Trilu: zeroes what lies on one side of a diagonal of each matrix. */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : (value > highest ? highest : value);
}

static weft_status prepare_trilu(weft_setup *setup)
{
    return keep_attribute(setup, "upper", 1);
}

static weft_status reshape_trilu(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank < 2) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the input has shape %s, but must have rank 2 or more", shown(in).text);
    }
    copy_shape(call->outputs[0], in);
    return call->inputs[1] != NULL ? check_scalar(call->inputs[1], "k") : WEFT_OK;
}

static weft_status run_trilu(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const bool upper = kept_attribute(call) != 0;
    const int64_t rows = out->dims[out->rank - 2];
    const int64_t columns = out->dims[out->rank - 1];
    const int64_t diagonal =
        call->inputs[1] != NULL ? clamp(integer_at(call->inputs[1], 0), -rows, columns) : 0;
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

weft_status register_trilu(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "Trilu",
        SIGNATURE("Ai>A"),
        .required_inputs = 1,
        .max_inputs = 2,
        .max_outputs = 1,
        .strided_inputs = WEFT_ALL_INPUTS,
        .in_place_inputs = WEFT_INPUT(0),
        .prepare = prepare_trilu,
        .reshape = reshape_trilu,
        .run = run_trilu,
    };
    return add_kernels(registry, &kernel, 1);
}
