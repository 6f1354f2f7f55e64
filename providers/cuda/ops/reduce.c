/* The Reduce operators, CumSum and CumProd. */
#include "providers/cuda/ops/reduce.h"

#include "providers/common/ops/cumulative.h"
#include "providers/cuda/ops/arrange.h"
#include "providers/cuda/ops/ops.h"

static weft_status request_partials(weft_call *call, size_t line_count, size_t length)
{
    scratch_cutter cutter = {0};
    cut_partials(&cutter, line_count, length);
    call->scratch_size = cutter.used;
    return WEFT_OK;
}

static weft_status reshape_with_partials(weft_call *call)
{
    TRY(reshape_reduce(call));
    const size_t count = call->inputs[0]->count;
    const size_t results = count_between(call->outputs[0], 0, call->outputs[0]->rank);
    return count > 0 ? request_partials(call, results, count / results) : WEFT_OK;
}

static weft_status run_reduce(weft_call *call)
{
    const reduce_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    if (in->count == 0) {
        const range_job same = {out->data, out->type, .floating = true,
                                .real_start = result_of_nothing(state->reduction, out->type)};
        return launch_range(call->stream, out->count, &same);
    }
    uint32_t axes;
    TRY(reduced_axes(call, &axes));
    reduce_job job = {
        .reduction = *state->reduction,
        .type = state->type,
        .kept = {in->data, in->type, layout_over(in, ~axes)},
        .reduced = layout_over(in, axes),
        .length = in->count / out->count,
        .out = out->data,
        .partials = call->scratch,
    };
    job.reduction.name = NULL; /* it is in host memory */
    return launch_reduce(call->stream, &job);
}

static weft_status reshape_scan(weft_call *call)
{
    TRY(reshape_cumulative(call));
    const lines all = lines_of(call->inputs[0], cumulative_axis(call));
    return request_partials(call, all.count, all.length);
}

static void turn_around(lines *all)
{
    operand *starts = &all->starts;
    starts->data = element_at(starts->data, (ptrdiff_t)(all->length - 1) * all->step, starts->type);
    all->step = all->length > 1 ? -all->step : 1;
}

static weft_status run_scan(weft_call *call)
{
    const cumulation *state = call->state;
    scan_job job = {
        .from = lines_of(call->inputs[0], cumulative_axis(call)),
        .to = lines_of(call->outputs[0], cumulative_axis(call)),
        .combine = state->multiplies ? OP_MUL : OP_ADD,
        .exclusive = state->exclusive,
        .partials = call->scratch,
    };
    if (state->reverse) {
        turn_around(&job.from);
        turn_around(&job.to);
    }
    return launch_scan(call->stream, &job);
}

#define SCANS .strided_inputs = WEFT_INPUT(0), .reshape = reshape_scan, .run = run_scan

weft_status register_reduce(weft_registry *registry)
{
    static weft_kernel kernels[2 + REDUCE_OPERATORS] = {
        {CUMULATIVE_OPERATOR("CumSum"), SCANS},
        {CUMULATIVE_OPERATOR("CumProd"), SCANS},
    };
    const weft_kernel pattern = {
        .strided_inputs = WEFT_INPUT(0), .reshape = reshape_with_partials, .run = run_reduce};
    list_reductions(kernels + 2, &pattern);
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
