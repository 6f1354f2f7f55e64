/* BatchNormalization with the stored statistics, which is a factor and an offset for each channel.
 */
#include <math.h>

#include "providers/common/ops/batch_norm.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/ops.h"

TERNARY_ROW(affine_float32, float, float, (x * y + z))
TERNARY_ROW(affine_float64, double, double, (x * y + z))
static const formula_rows affine = {.float32 = affine_float32, .float64 = affine_float64};

static void fold_statistics(const weft_call *call, strip factors, strip offsets, size_t channels)
{
    const batch_norm *state = call->state;
    for (size_t done = 0; done < channels; done += CHUNK) {
        size_t count = at_most(channels - done, CHUNK);
        chunk spares[NORM_PARAMETERS];
        const double *values[NORM_PARAMETERS];
        for (size_t i = 0; i < NORM_PARAMETERS; i++) {
            strip all = {call->inputs[1 + i]->data, call->inputs[1 + i]->type, 1};
            values[i] = load_chunk(&spares[i], WEFT_FLOAT64, strip_from(all, done), count);
        }
        double *factor = spares[NORM_SCALE].float64;
        double *offset = spares[NORM_BIAS].float64;
        for (size_t i = 0; i < count; i++) {
            factor[i] = values[NORM_SCALE][i] / sqrt(values[NORM_VARIANCE][i] + state->epsilon);
            offset[i] = values[NORM_BIAS][i] - values[NORM_MEAN][i] * factor[i];
        }
        convert_elements(strip_from(factors, done), (strip){factor, WEFT_FLOAT64, 1}, count);
        convert_elements(strip_from(offsets, done), (strip){offset, WEFT_FLOAT64, 1}, count);
    }
}

static weft_status run_batch_norm(weft_call *call)
{
    if (call->outputs[0] == NULL) {
        return WEFT_OK;
    }
    weft_tensor factors = channel_tensor(call);
    weft_tensor offsets = factors;
    factors.data = call->scratch;
    offsets.data = element_at(call->scratch, (ptrdiff_t)factors.count, factors.type);
    fold_statistics(call, (strip){factors.data, factors.type, 1},
                    (strip){offsets.data, offsets.type, 1}, factors.count);
    const elementwise plan = elementwise_of(&affine, factors.type);
    elementwise_apply(
        call, &plan, (const weft_tensor *[]){call->outputs[0], call->inputs[0], &factors, &offsets},
        4);
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {BATCH_NORM_OPERATOR, .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0),
     .run = run_batch_norm},
};

weft_status register_batch_norm(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
