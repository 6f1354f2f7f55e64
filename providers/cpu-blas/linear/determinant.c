/* Det, by Gaussian elimination in float64 with the largest pivot of each column. */
#include <math.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/convert.h"

static weft_status reshape_det(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank < 2 || in->dims[in->rank - 1] != in->dims[in->rank - 2]) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the input is %s, but must hold square matrices",
                          shown(in).text);
    }
    copy_shape(call->outputs[0], in);
    call->outputs[0]->rank -= 2;
    return request_scratch(call, count_between(in, in->rank - 2, in->rank), sizeof(double));
}

/* Moves the best row from `step` on to there. Gives -1 if that swapped two, and 1 if not. */
static double choose_pivot(double *square, size_t size, size_t step)
{
    size_t best = step;
    for (size_t row = step + 1; row < size; row++) {
        best = fabs(square[row * size + step]) > fabs(square[best * size + step]) ? row : best;
    }
    for (size_t column = step; column < size; column++) {
        const double kept = square[step * size + column];
        square[step * size + column] = square[best * size + column];
        square[best * size + column] = kept;
    }
    return best == step ? 1 : -1;
}

static double eliminate(double *square, size_t size)
{
    double determinant = 1;
    for (size_t step = 0; step < size && determinant != 0; step++) {
        determinant *= choose_pivot(square, size, step);
        const double *pivots = &square[step * size];
        determinant *= pivots[step];
        for (size_t row = step + 1; row < size; row++) {
            const double factor = square[row * size + step] / pivots[step];
            for (size_t column = step + 1; column < size; column++) {
                square[row * size + column] -= factor * pivots[column];
            }
        }
    }
    return determinant;
}

static weft_status run_det(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const size_t size = (size_t)in->dims[in->rank - 1];
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        convert_elements((strip){call->scratch, WEFT_FLOAT64, 1},
                         strip_from(strip_of(in), i * size * size), size * size);
        set_real(call->outputs[0], i, eliminate(call->scratch, size));
    }
    return WEFT_OK;
}

weft_status register_determinant(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "Det", ARITY(1, 1, 1), WIDE_SIGNATURE("F>F"), .reshape = reshape_det, .run = run_det};
    return add_kernels(registry, &kernel, 1);
}
