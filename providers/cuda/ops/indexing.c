/* The three Gathers and the Scatters. */
#include "providers/cuda/ops/indexing.h"

#include <string.h>

#include "providers/cuda/ops/copy.h"
#include "providers/cuda/ops/ops.h"

/* All but its fault site. */
static pick_job plan_picks(const index_rule *indexing, const weft_tensor *data,
                           const weft_tensor *indices, const weft_tensor *picked)
{
    const pick_axes axes = find_pick_axes(indexing, data, indices);
    const int32_t leading = picked->rank - axes.block_rank;
    pick_job job = {
        .data = {.data = data->data, .type = data->type},
        .indices = {.data = indices->data, .type = indices->type},
        .positions = count_between(picked, 0, leading),
        .block = layout_over(data, UINT32_MAX << (data->rank - axes.block_rank)),
        .block_length = divisor_of(count_between(picked, leading, picked->rank)),
        .picked = picked->data,
        .size = element_size(data->type),
        .first_axis = axes.first,
        .depth = axes.depth,
    };
    for (int32_t axis = leading - 1; axis >= 0; axis--) {
        layout_add(&job.data.at, picked->dims[axis], data_step(&axes, data, axis));
        layout_add(&job.indices.at, picked->dims[axis], index_step(&axes, indices, axis));
    }
    memcpy(job.dims, data->dims, (size_t)data->rank * sizeof *job.dims);
    memcpy(job.strides, data->strides, (size_t)data->rank * sizeof *job.strides);
    return job;
}

static weft_status watch_indices(cuda_stream *stream, pick_job *job)
{
    return stream_fault_site(stream, BAD_INDEX " of size %" PRId64, &job->fault);
}

weft_status gather_into(cuda_stream *stream, const index_rule *indexing, const weft_tensor *data,
                        const weft_tensor *indices, const weft_tensor *picked)
{
    pick_job job = plan_picks(indexing, data, indices, picked);
    TRY(watch_indices(stream, &job));
    return launch_gather(stream, &job);
}

weft_status run_gather(weft_call *call)
{
    return gather_into(call->stream, call->state, call->inputs[0], call->inputs[1],
                       call->outputs[0]);
}

static weft_status reshape_with_order(weft_call *call)
{
    const scatter *state = call->state;
    TRY(reshape_scatter(call));
    const weft_tensor *updates = call->inputs[2];
    const pick_axes axes = find_pick_axes(&state->indexing, call->inputs[0], call->inputs[1]);
    const size_t positions =
        updates->count > 0 ? count_between(updates, 0, updates->rank - axes.block_rank) : 0;
    scratch_cutter cutter = {0};
    cut_candidates(&cutter, 1, positions, positions);
    call->scratch_size = cutter.used;
    return WEFT_OK;
}

static weft_status run_scatter(weft_call *call)
{
    const scatter *state = call->state;
    const weft_tensor *out = call->outputs[0];
    if (out->data != call->inputs[0]->data) {
        TRY(copy_view(call->stream, out, call->inputs[0]));
    }
    if (call->inputs[2]->count == 0) {
        return WEFT_OK;
    }
    pick_job job = plan_picks(&state->indexing, out, call->inputs[1], call->inputs[2]);
    TRY(watch_indices(call->stream, &job));
    return launch_scatter(call->stream, &job, state->combine, call->scratch);
}

#define GATHERS .strided_inputs = WEFT_INPUT(0), .run = run_gather
#define SCATTERS                                                                                   \
    .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0),                             \
    .reshape = reshape_with_order, .run = run_scatter

static const weft_kernel kernels[] = {
    {GATHER_OPERATOR("Gather", INDEX_SLICES), GATHERS},
    {GATHER_OPERATOR("GatherElements", INDEX_ELEMENTS), GATHERS},
    {GATHER_OPERATOR("GatherND", INDEX_TUPLES), GATHERS},
    {SCATTER_OPERATOR("Scatter", INDEX_ELEMENTS), SCATTERS},
    {SCATTER_OPERATOR("ScatterElements", INDEX_ELEMENTS), SCATTERS},
    {SCATTER_OPERATOR("ScatterND", INDEX_TUPLES), SCATTERS},
};

weft_status register_indexing(weft_registry *registry)
{
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
