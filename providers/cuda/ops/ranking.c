/* TopK, ArgMax and ArgMin. */
#include "providers/cuda/ops/ranking.h"

#include "providers/cuda/ops/ops.h"

static ranking_job plan_ranking(const weft_call *call)
{
    const selection *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const int32_t axis = from_front(state->axis, in->rank);
    return (ranking_job){
        .rule = *state,
        .from = lines_of(in, axis),
        .size = element_size(in->type),
        .floating = is_floating(in->type),
        .inner = divisor_of(count_between(in, axis + 1, in->rank)),
        .memory = call->scratch,
    };
}

static weft_status reshape_with_candidates(weft_call *call)
{
    TRY(reshape_top_k(call));
    const lines from = plan_ranking(call).from;
    scratch_cutter cutter = {0};
    cut_candidates(&cutter, from.count, from.length, (size_t)k_of(call));
    call->scratch_size = cutter.used;
    return WEFT_OK;
}

static weft_status run_top_k(weft_call *call)
{
    ranking_job job = plan_ranking(call);
    job.k = divisor_of((uint64_t)k_of(call));
    job.values = call->outputs[0] != NULL ? call->outputs[0]->data : NULL;
    job.indices = call->outputs[1] != NULL ? call->outputs[1]->data : NULL;
    return job.k.size > 0 && job.from.count > 0 ? launch_top_k(call->stream, &job) : WEFT_OK;
}

static weft_status reshape_with_partials(weft_call *call)
{
    TRY(reshape_arg(call));
    const lines from = plan_ranking(call).from;
    scratch_cutter cutter = {0};
    cut_partials(&cutter, from.count, from.length);
    call->scratch_size = cutter.used;
    return WEFT_OK;
}

static weft_status run_arg(weft_call *call)
{
    ranking_job job = plan_ranking(call);
    job.indices = call->outputs[0]->data;
    return launch_arg(call->stream, &job);
}

#define CHOOSES_ONE                                                                                \
    .strided_inputs = WEFT_INPUT(0), .reshape = reshape_with_partials, .run = run_arg

static const weft_kernel kernels[] = {
    {ARG_OPERATOR("ArgMax"), CHOOSES_ONE},
    {ARG_OPERATOR("ArgMin"), CHOOSES_ONE},
    {TOP_K_OPERATOR, .strided_inputs = WEFT_INPUT(0), .reshape = reshape_with_candidates,
     .run = run_top_k},
};

weft_status register_ranking(weft_registry *registry)
{
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
