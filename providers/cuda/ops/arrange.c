/* Pad, Tile, Trilu, ReverseSequence, OneHot and Range. */
#include "providers/cuda/ops/arrange.h"

#include "providers/common/ops/concat.h"
#include "providers/common/ops/generate.h"
#include "providers/common/ops/reverse_sequence.h"
#include "providers/common/ops/single_value.h"
#include "providers/common/ops/trilu.h"
#include "providers/cuda/ops/ops.h"

static arranged output_of(const weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    return (arranged){out->data, out->count, element_size(out->type)};
}

static weft_status pad_by(const weft_call *call, const axis_margin *margins, pad_mode mode,
                          const void *value)
{
    const weft_tensor *in = call->inputs[0];
    pad_job job = {
        .to = output_of(call), .in = in->data, .value = value, .mode = mode, .rank = in->rank};
    for (int32_t axis = 0; axis < in->rank; axis++) {
        const uint64_t kept = (uint64_t)margins[axis].kept;
        job.axes[axis] = (padded_axis){
            .margin = margins[axis],
            .by = divisor_of((uint64_t)margins[axis].size),
            .period = divisor_of(mode == PAD_REFLECT && kept > 1 ? 2 * (kept - 1) : kept),
            .stride = in->strides[axis],
        };
    }
    return launch_pad(call->stream, &job);
}

/* Before opset 11 the value is an attribute, which is put into scratch in the input's type. */
static bool has_value_attribute(const weft_call *call)
{
    return ((const pad_state *)call->state)->value != 0 && call->inputs[PAD_VALUE] == NULL;
}

static weft_status reshape_with_value(weft_call *call)
{
    call->scratch_size = has_value_attribute(call) ? sizeof(double) : 0;
    return reshape_pad(call);
}

static weft_status run_pad(weft_call *call)
{
    const pad_state *state = call->state;
    const void *value = call->inputs[PAD_VALUE] != NULL ? call->inputs[PAD_VALUE]->data : NULL;
    if (has_value_attribute(call)) {
        const range_job job = {call->scratch, call->inputs[0]->type, .floating = true,
                               .real_start = state->value};
        TRY(launch_range(call->stream, 1, &job));
        value = call->scratch;
    }
    axis_margin margins[WEFT_MAX_RANK] = {0};
    TRY(read_margins(call, margins));
    return pad_by(call, margins, state->mode, value);
}

/* Tiling is padding that wraps around. */
static weft_status run_tile(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    axis_margin margins[WEFT_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < in->rank; axis++) {
        margins[axis] = (axis_margin){.kept = in->dims[axis], .size = call->outputs[0]->dims[axis]};
    }
    return pad_by(call, margins, PAD_WRAP, NULL);
}

static weft_status run_trilu(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const trilu_job job = {
        .to = output_of(call),
        .in = operand_of(in, in),
        .rows = divisor_of((uint64_t)in->dims[in->rank - 2]),
        .columns = divisor_of((uint64_t)in->dims[in->rank - 1]),
        .diagonal = trilu_diagonal(call),
        .upper = kept_attribute(call) != 0,
    };
    return launch_trilu(call->stream, &job);
}

/* The layout whose offsets are the positions on axis 0 or 1. */
static layout coordinate_on(const weft_tensor *tensor, int32_t axis)
{
    layout positions = {0};
    layout_add(&positions, (int64_t)count_between(tensor, 2, tensor->rank), 0);
    layout_add(&positions, tensor->dims[1], axis == 1);
    layout_add(&positions, tensor->dims[0], axis == 0);
    return positions;
}

static weft_status run_reverse_sequence(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const int32_t batch = (int32_t)kept_attribute(call);
    reverse_job job = {
        .to = output_of(call),
        .in = operand_of(in, in),
        .lengths = {call->inputs[1]->data, call->inputs[1]->type, coordinate_on(in, batch)},
        .frame = coordinate_on(in, 1 - batch),
        .frames = in->dims[1 - batch],
        .frame_step = in->strides[1 - batch],
    };
    TRY(stream_fault_site(call->stream, BAD_SEQUENCE_LENGTH, &job.fault));
    return launch_reverse(call->stream, &job);
}

static weft_status run_one_hot(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const int32_t axis = from_front(kept_attribute(call), out->rank);
    const one_hot_job job = {
        .to = output_of(call),
        .indices = call->inputs[0]->data,
        .index_type = call->inputs[0]->type,
        .values = call->inputs[2]->data,
        .depth = divisor_of((uint64_t)out->dims[axis]),
        .inner = divisor_of(count_between(out, axis + 1, out->rank)),
    };
    return launch_one_hot(call->stream, &job);
}

static weft_status run_range(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    const range_job job = {
        .out = out->data,
        .type = out->type,
        .floating = is_floating(out->type),
        .real_start = real_value(call->inputs[RANGE_START]),
        .real_delta = real_value(call->inputs[RANGE_DELTA]),
        .start = whole_value(call->inputs[RANGE_START]),
        .delta = whole_value(call->inputs[RANGE_DELTA]),
    };
    return launch_range(call->stream, out->count, &job);
}

static const weft_kernel kernels[] = {
    {PAD_OPERATOR, .strided_inputs = WEFT_INPUT(0), .reshape = reshape_with_value, .run = run_pad},
    {TILE_OPERATOR, .strided_inputs = WEFT_INPUT(0), .run = run_tile},
    {TRILU_OPERATOR, .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0),
     .run = run_trilu},
    {REVERSE_SEQUENCE_OPERATOR, .strided_inputs = WEFT_INPUT(0), .run = run_reverse_sequence},
    {ONE_HOT_OPERATOR, .run = run_one_hot},
    {RANGE_OPERATOR, .run = run_range},
};

weft_status register_arrange(weft_registry *registry)
{
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
