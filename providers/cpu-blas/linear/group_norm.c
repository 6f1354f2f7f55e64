/* GroupNormalization, and InstanceNormalization, in which each channel is a group. */
#include <math.h>

#include "providers/common/norms.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    COST = 24 /* of an element, in multiplications */
};

typedef struct group_norm_plan {
    const weft_call *call;
    float epsilon;
    size_t groups;
    size_t channels; /* in a group */
    size_t length;   /* of a channel */
} group_norm_plan;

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

#define GROUP_NORM(name) GROUP_NORM_NODE(name), .supports = supports_linear, .run = run_group_norm

weft_status register_group_norm(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {GROUP_NORM("GroupNormalization"), .first_opset = 18},
        {GROUP_NORM("InstanceNormalization")},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
