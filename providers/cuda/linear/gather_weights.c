/* The core's Gather of a constant matrix, which reads the copy that a product has uploaded. */
#include "providers/cuda/linear/linear.h"
#include "providers/cuda/ops/indexing.h"

typedef struct gather_state {
    index_rule indexing;
    bool transposes;
} gather_state;

static weft_status prepare_tied(weft_setup *setup)
{
    const gather_state state = {
        .indexing = {INDEX_SLICES, host->attribute_int(setup->node, "axis", 0)},
        .transposes = host->attribute_int(setup->node, "transposed", 0) != 0,
    };
    return keep_state(setup, &state, sizeof(state));
}

static weft_tensor table_of(const weft_call *call)
{
    const bool transposes = ((const gather_state *)call->state)->transposes;
    const weft_tensor *stored = call->inputs[0];
    weft_tensor table = *stored;
    for (int32_t axis = 0; axis < 2; axis++) {
        table.dims[axis] = stored->dims[axis != transposes];
        table.strides[axis] = stored->strides[axis != transposes];
    }
    return table;
}

static weft_status reshape_tied(weft_call *call)
{
    const gather_state *state = call->state;
    const weft_tensor table = table_of(call);
    return picked_shape(&state->indexing, &table, call->inputs[1], call->outputs[0]);
}

static weft_status run_tied(weft_call *call)
{
    const gather_state *state = call->state;
    const weft_tensor table = table_of(call);
    return gather_into(call->stream, &state->indexing, &table, call->inputs[1], call->outputs[0]);
}

weft_status register_gather_weights(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "weft",
        .op = "Gather",
        .last_opset = 1,
        .required_inputs = 2,
        .max_inputs = 2,
        .max_outputs = 1,
        .supports = supports_tied_gather,
        .prepare = prepare_tied,
        .reshape = reshape_tied,
        .run = run_tied,
    };
    return add_cuda_kernels(registry, &kernel, 1);
}
