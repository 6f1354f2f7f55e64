/* Clip, whose bounds are attributes before opset 11 and optional inputs from then on. */
#include "providers/common/ops/clip.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/ops.h"

/* The upper bound wins where the two cross, and NaN passes through. */
#define CLIPPED ((x < y ? y : x) > z ? z : (x < y ? y : x))

TERNARY_ROW(clip_float32, float, float, CLIPPED)
TERNARY_ROW(clip_float64, double, double, CLIPPED)
TERNARY_ROW(clip_int64, int64_t, int64_t, CLIPPED)
TERNARY_ROW(clip_uint64, uint64_t, uint64_t, CLIPPED)
static const formula_rows clipping = {clip_float32, clip_float64, clip_int64,
                                      .uint64 = clip_uint64};

typedef struct clip {
    elementwise plan;
    scalar values[2];
    weft_tensor bounds[2]; /* those values, for a bound that is no input */
} clip;

static weft_status prepare_clip(weft_setup *setup)
{
    const weft_node *node = setup->node;
    double bounds[2];
    read_clip_bounds(node, bounds);
    weft_type type = wide_type(host->input_type(node, 0));
    TRY(keep_state(setup, &(clip){.plan = elementwise_of(&clipping, type)}, sizeof(clip)));

    clip *state = setup->state;
    for (size_t i = 0; i < 2; i++) {
        state->values[i] = scalar_of(type, bounds[i]);
        state->bounds[i] = (weft_tensor){.type = type, .data = &state->values[i], .count = 1};
    }
    return WEFT_OK;
}

static weft_status run_clip(weft_call *call)
{
    const clip *state = call->state;
    const weft_tensor *low = call->inputs[1] != NULL ? call->inputs[1] : &state->bounds[0];
    const weft_tensor *high = call->inputs[2] != NULL ? call->inputs[2] : &state->bounds[1];
    elementwise_apply(call, &state->plan,
                      (const weft_tensor *[]){call->outputs[0], call->inputs[0], low, high}, 4);
    return WEFT_OK;
}

static const weft_kernel kernels[] = {
    {CLIP_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS, .in_place_inputs = WEFT_INPUT(0),
     .prepare = prepare_clip, .run = run_clip},
};

weft_status register_clip(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
