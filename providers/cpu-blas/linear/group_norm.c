/* GroupNormalization, and InstanceNormalization, in which each channel is a group. */
#include <math.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    COST = 24 /* of an element, in multiplications */
};

typedef struct group_norm_state {
    int64_t groups; /* 0 for one a channel */
    float epsilon;
} group_norm_state;

typedef struct group_norm_plan {
    const weft_call *call;
    float epsilon;
    size_t groups;
    size_t channels; /* in a group */
    size_t length;   /* of a channel */
} group_norm_plan;

static weft_status keep_groups(weft_setup *setup, int64_t groups)
{
    const group_norm_state state = {groups, host->attribute_float(setup->node, "epsilon", 1e-5F)};
    return keep_state(setup, &state, sizeof(state));
}

static weft_status prepare_instance_norm(weft_setup *setup)
{
    return keep_groups(setup, 0);
}

static weft_status prepare_group_norm(weft_setup *setup)
{
    int64_t groups = host->attribute_int(setup->node, "num_groups", 0);
    if (groups < 1) {
        return host->fail(WEFT_ERROR_MODEL, "num_groups is %" PRId64 ", but must be at least 1",
                          groups);
    }
    return keep_groups(setup, groups);
}

static int64_t group_count(const weft_call *call)
{
    const group_norm_state *state = call->state;
    return state->groups > 0 ? state->groups : call->inputs[0]->dims[1];
}

static weft_status reshape_group_norm(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->rank < 2) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the input is %s, but needs a batch and channels",
                          shown(in).text);
    }
    const int64_t groups = group_count(call);
    if (groups > 0 && in->dims[1] % groups != 0) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "the channels of the input, %s, do not divide into %" PRId64 " groups",
                          shown(in).text, groups);
    }
    /* Opset 18 has a value for each group, and opset 21 one for each channel. */
    for (size_t i = 1; i <= 2; i++) {
        const weft_tensor *factor = call->inputs[i];
        if (factor->rank != 1 || (factor->dims[0] != in->dims[1] && factor->dims[0] != groups)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "the %s is %s, but must be [%" PRId64 "]",
                              i == 1 ? "scale" : "bias", shown(factor).text, in->dims[1]);
        }
    }
    copy_shape(call->outputs[0], in);
    return WEFT_OK;
}

/* The scale or bias of a channel of the `index`-th group, counted through the whole batch. */
static double factor_of(const group_norm_plan *plan, size_t input, size_t index, size_t channel)
{
    const weft_tensor *factor = plan->call->inputs[input];
    const size_t group = index % plan->groups;
    const size_t at = factor->count == plan->groups ? group : group * plan->channels + channel;
    return factor->type == WEFT_FLOAT32 ? ((const float *)factor->data)[at]
                                        : ((const double *)factor->data)[at];
}

static void normalize_floats(void *user, size_t index, size_t worker)
{
    (void)worker;
    const group_norm_plan *plan = user;
    const simd_table *simd = ((const cpu_instance *)plan->call->instance)->simd;
    const size_t count = plan->channels * plan->length;
    const float *in = (const float *)plan->call->inputs[0]->data + index * count;
    float *out = (float *)plan->call->outputs[0]->data + index * count;

    float_mode mode = denormals_flush();
    const simd_moments moments = simd->moments(in, count, plan->epsilon);
    for (size_t channel = 0; channel < plan->channels; channel++) {
        simd->affine(out + channel * plan->length, in + channel * plan->length, plan->length,
                     moments.mean,
                     (float)factor_of(plan, 1, index, channel) * moments.inverse_deviation,
                     (float)factor_of(plan, 2, index, channel));
    }
    denormals_restore(mode);
}

static void normalize_doubles(void *user, size_t index, size_t worker)
{
    (void)worker;
    const group_norm_plan *plan = user;
    const size_t count = plan->channels * plan->length;
    const double *in = (const double *)plan->call->inputs[0]->data + index * count;
    double *out = (double *)plan->call->outputs[0]->data + index * count;

    const double_moments moments = moments_of_doubles(in, count, plan->epsilon);
    for (size_t channel = 0; channel < plan->channels; channel++) {
        const double factor = factor_of(plan, 1, index, channel) * moments.inverse_deviation;
        const double offset = factor_of(plan, 2, index, channel);
        for (size_t i = channel * plan->length; i < (channel + 1) * plan->length; i++) {
            out[i] = (in[i] - moments.mean) * factor + offset;
        }
    }
}

static weft_status run_group_norm(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    if (in->count == 0) {
        return WEFT_OK;
    }
    group_norm_plan plan = {
        .call = call,
        .epsilon = ((const group_norm_state *)call->state)->epsilon,
        .groups = (size_t)group_count(call),
        .channels = (size_t)(in->dims[1] / group_count(call)),
        .length = count_between(in, 2, in->rank),
    };
    run_tasks(call, threads_for_cost(call, (double)in->count * COST),
              (size_t)in->dims[0] * plan.groups,
              in->type == WEFT_FLOAT32 ? normalize_floats : normalize_doubles, &plan);
    return WEFT_OK;
}

#define GROUP_NORM                                                                                 \
    .required_inputs = 3, .max_inputs = 3, .max_outputs = 1, .in_place_inputs = WEFT_INPUT(0),     \
    .data = "F>F", .supports = supports_linear, .reshape = reshape_group_norm,                     \
    .run = run_group_norm

weft_status register_group_norm(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {GROUP_NORM, .op = "GroupNormalization", .first_opset = 18, .prepare = prepare_group_norm},
        {GROUP_NORM, .op = "InstanceNormalization", .prepare = prepare_instance_norm},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
