#include "providers/common/ops/batch_norm.h"

const char *supports_batch_norm(const weft_setup *setup)
{
    bool training = host->attribute_int(setup->node, "training_mode", 0) != 0;
    for (size_t i = 1; i < host->output_count(setup->node); i++) {
        training |= host->output_type(setup->node, i) != WEFT_UNDEFINED;
    }
    return training ? "training mode is not supported" : check_types(setup, "Ff>F");
}

weft_status prepare_batch_norm(weft_setup *setup)
{
    batch_norm state = {
        .epsilon = host->attribute_float(setup->node, "epsilon", 1e-5f),
        .spatial = host->attribute_int(setup->node, "spatial", 1) != 0,
    };
    return keep_state(setup, &state, sizeof state);
}

weft_tensor channel_tensor(const weft_call *call)
{
    const batch_norm *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_tensor channels = {.type = wide_type(in->type), .rank = in->rank, .count = 1};
    for (int32_t axis = in->rank - 1; axis >= 0; axis--) {
        bool varies = axis == 1 || (axis > 1 && !state->spatial);
        channels.dims[axis] = varies ? in->dims[axis] : 1;
        channels.strides[axis] = (int64_t)channels.count;
        channels.count *= (size_t)channels.dims[axis];
    }
    return channels;
}

weft_status reshape_batch_norm(weft_call *call)
{
    static const char *const names[NORM_PARAMETERS] = {"scale", "bias", "mean", "variance"};
    size_t channels = channel_tensor(call).count;
    for (size_t i = 0; i < NORM_PARAMETERS; i++) {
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
