/* BatchNormalization with the stored statistics, which is a factor and an offset for each channel.
 */
#include <math.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/ops.h"

enum {
    SCALE,
    BIAS,
    MEAN,
    VARIANCE,
    PARAMETERS
};

TERNARY_ROW(affine_float32, float, float, (x * y + z))
TERNARY_ROW(affine_float64, double, double, (x * y + z))
static const formula_rows affine = {.float32 = affine_float32, .float64 = affine_float64};

typedef struct batch_norm {
    elementwise plan;
    double epsilon;
    bool spatial; /* false only in opsets 7 and 8: every position of a sample is its own channel */
} batch_norm;

static const char *supports_batch_norm(const weft_setup *setup)
{
    bool training = host->attribute_int(setup->node, "training_mode", 0) != 0;
    for (size_t i = 1; i < host->output_count(setup->node); i++) {
        training |= host->output_type(setup->node, i) != WEFT_UNDEFINED;
    }
    return training ? "training mode is not supported" : check_types(setup, "Ff>F");
}

static weft_status prepare_batch_norm(weft_setup *setup)
{
    batch_norm state = {
        .plan = elementwise_of(&affine, wide_type(host->input_type(setup->node, 0))),
        .epsilon = host->attribute_float(setup->node, "epsilon", 1e-5f),
        .spatial = host->attribute_int(setup->node, "spatial", 1) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

/* A dense tensor of one value a channel, shaped to broadcast against the input. */
static weft_tensor channel_tensor(const weft_call *call)
{
    const batch_norm *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_tensor channels = {.type = state->plan.types[0], .rank = in->rank, .count = 1};
    for (int32_t axis = in->rank - 1; axis >= 0; axis--) {
        bool varies = axis == 1 || (axis > 1 && !state->spatial);
        channels.dims[axis] = varies ? in->dims[axis] : 1;
        channels.strides[axis] = (int64_t)channels.count;
        channels.count *= (size_t)channels.dims[axis];
    }
    return channels;
}

static weft_status reshape_batch_norm(weft_call *call)
{
    static const char *const names[PARAMETERS] = {"scale", "bias", "mean", "variance"};
    size_t channels = channel_tensor(call).count;
    for (size_t i = 0; i < PARAMETERS; i++) {
        if (call->inputs[1 + i]->count != channels) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "the %s has shape %s, but an input of shape %s has %zu channels",
                              names[i], shown(call->inputs[1 + i]).text,
                              shown(call->inputs[0]).text, channels);
        }
    }
    if (call->outputs[0] != NULL) {
        copy_shape(call->outputs[0], call->inputs[0]);
    }
    return request_scratch(call, channels, 2 * sizeof(double));
}

static void fold_statistics(const weft_call *call, strip factors, strip offsets, size_t channels)
{
    const batch_norm *state = call->state;
    for (size_t done = 0; done < channels; done += CHUNK) {
        size_t count = at_most(channels - done, CHUNK);
        chunk spares[PARAMETERS];
        const double *values[PARAMETERS];
        for (size_t i = 0; i < PARAMETERS; i++) {
            strip all = {call->inputs[1 + i]->data, call->inputs[1 + i]->type, 1};
            values[i] = load_chunk(&spares[i], WEFT_FLOAT64, strip_from(all, done), count);
        }
        double *factor = spares[SCALE].float64;
        double *offset = spares[BIAS].float64;
        for (size_t i = 0; i < count; i++) {
            factor[i] = values[SCALE][i] / sqrt(values[VARIANCE][i] + state->epsilon);
            offset[i] = values[BIAS][i] - values[MEAN][i] * factor[i];
        }
        convert_elements(strip_from(factors, done), (strip){factor, WEFT_FLOAT64, 1}, count);
        convert_elements(strip_from(offsets, done), (strip){offset, WEFT_FLOAT64, 1}, count);
    }
}

static weft_status run_batch_norm(weft_call *call)
{
    const batch_norm *state = call->state;
    if (call->outputs[0] == NULL) {
        return WEFT_OK;
    }
    weft_tensor factors = channel_tensor(call);
    weft_tensor offsets = factors;
    factors.data = call->scratch;
    offsets.data = element_at(call->scratch, (ptrdiff_t)factors.count, factors.type);
    fold_statistics(call, (strip){factors.data, factors.type, 1},
                    (strip){offsets.data, offsets.type, 1}, factors.count);
    elementwise_apply(
        call, &state->plan,
        (const weft_tensor *[]){call->outputs[0], call->inputs[0], &factors, &offsets}, 4);
    return WEFT_OK;
}

weft_status register_batch_norm(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .op = "BatchNormalization",
        .first_opset = 7,
        .required_inputs = 5,
        .max_inputs = 5,
        .max_outputs = 5,
        .strided_inputs = WEFT_INPUT(0),
        .in_place_inputs = WEFT_INPUT(0),
        .supports = supports_batch_norm,
        .prepare = prepare_batch_norm,
        .reshape = reshape_batch_norm,
        .run = run_batch_norm,
    };
    return add_kernels(registry, &kernel, 1);
}
