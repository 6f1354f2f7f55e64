/* Softmax, LogSoftmax, and the layer, RMS, group and instance norms. */
#include "providers/cuda/linear/linear.h"
#include "providers/cuda/linear/norms_kernels.h"
#include "providers/cuda/ops/copy.h"

static weft_status run_softmax(weft_call *call)
{
    const softmax_state *state = call->state;
    return softmax_of_lines(call->stream, call->outputs[0], call->inputs[0], lines_of_softmax(call),
                            state->takes_log);
}

/* ---- LayerNormalization and RMSNormalization ---- */

static const char *supports_layer_norm(const weft_setup *setup)
{
    for (size_t i = 1; i < host->output_count(setup->node); i++) {
        const weft_type type = host->output_type(setup->node, i);
        if (type != WEFT_UNDEFINED && type != WEFT_FLOAT32) {
            return "there is a kernel for moments in float32 only";
        }
    }
    return supports_signature(setup);
}

/* A scale or bias for each row. If it has to be expanded, that takes memory from `*spare`. */
static weft_status read_factor(const weft_call *call, const row_norm *job, const weft_tensor *given,
                               void **spare, norm_factor *factor)
{
    *factor = (norm_factor){given != NULL ? given->data : NULL, .rows = 1, .span = 1};
    if (given == NULL || job->length == 0 || scale_stretches(call) || is_one_row(call, given)) {
        return WEFT_OK;
    }
    const weft_tensor expanded = dense_view(call->inputs[0], *spare);
    const weft_tensor repeated = broadcast_view(given, &expanded);
    *spare = element_at(*spare, (ptrdiff_t)expanded.count, expanded.type);
    *factor = (norm_factor){expanded.data, job->rows, job->length, 1};
    return copy_view(call->stream, &expanded, &repeated);
}

static float *moments_in(const weft_call *call, size_t output)
{
    const bool is_wanted = output < call->output_count && call->outputs[output] != NULL;
    return is_wanted ? call->outputs[output]->data : NULL;
}

static weft_status run_layer_norm(weft_call *call)
{
    const layer_norm_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    const int32_t axis = first_normalized_axis(call);
    row_norm job = {
        .type = in->type,
        .epsilon = state->epsilon,
        .rows = count_between(in, 0, axis),
        .length = count_between(in, axis, in->rank),
        .width = count_between(out, axis, out->rank),
        .in = in->data,
        .out = out->data,
        .means = moments_in(call, 1),
        .inverse_deviations = moments_in(call, 2),
        .centres = state->centres,
    };
    void *spare = call->scratch;
    TRY(read_factor(call, &job, call->inputs[1], &spare, &job.scale));
    TRY(read_factor(call, &job, bias_of(call), &spare, &job.bias));
    return normalize_rows(call->stream, &job);
}

/* ---- GroupNormalization and InstanceNormalization ---- */

/* A value for each group, or for each of its channels. */
static norm_factor group_factor(const weft_tensor *given, size_t groups, size_t length)
{
    const size_t in_group = given->count / groups;
    return (norm_factor){given->data, groups, in_group, length / in_group};
}

static weft_status run_group_norm(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const size_t groups = (size_t)group_count(call);
    const size_t length = count_between(in, 1, in->rank) / groups;
    const row_norm job = {
        .type = in->type,
        .epsilon = ((const group_norm_state *)call->state)->epsilon,
        .rows = (size_t)in->dims[0] * groups,
        .length = length,
        .width = length,
        .in = in->data,
        .out = call->outputs[0]->data,
        .scale = group_factor(call->inputs[1], groups, length),
        .bias = group_factor(call->inputs[2], groups, length),
        .centres = true,
    };
    return normalize_rows(call->stream, &job);
}

#define SOFTMAX(name)                                                                              \
    SOFTMAX_NODE(name), .supports = supports_signature, .reshape = shape_softmax, .run = run_softmax

#define LAYER_NORM(name, inputs, outputs)                                                          \
    LAYER_NORM_NODE(name, inputs, outputs), .supports = supports_layer_norm, .run = run_layer_norm

#define GROUP_NORM(name)                                                                           \
    GROUP_NORM_NODE(name), .supports = supports_signature, .run = run_group_norm

weft_status register_norms(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {SOFTMAX("Softmax")},
        {SOFTMAX("LogSoftmax")},
        {LAYER_NORM("LayerNormalization", 3, 3)},
        {LAYER_NORM("RMSNormalization", 2, 1)},
        {LAYER_NORM("LayerNormalization", 3, 1), .domain = "weft", .last_opset = 1},
        {LAYER_NORM("RMSNormalization", 2, 1), .domain = "weft", .last_opset = 1},
        {GROUP_NORM("GroupNormalization"), .first_opset = 18},
        {GROUP_NORM("InstanceNormalization")},
    };
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
