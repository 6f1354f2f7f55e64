#include "providers/cuda/floats.cuh"

extern "C" {
#include "providers/cuda/attention/rotary_kernels.h"
}

namespace
{

/* Axes are counted from the innermost. */
struct rotation {
    size_t rank;
    size_t turn;
    size_t sizes[WEFT_MAX_RANK];
    const void *inputs[ROTARY_INPUTS];
    int64_t strides[WEFT_MAX_RANK][ROTARY_INPUTS];
};

template <typename T>
__global__ void rotate(size_t count, T *out, const __grid_constant__ rotation job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        int64_t offsets[ROTARY_INPUTS] = {};
        size_t rest = i;
#pragma unroll 1
        for (size_t axis = 0; axis < job.rank; axis++) {
            const int64_t index = (int64_t)(rest % job.sizes[axis]);
            rest /= job.sizes[axis];
            for (int input = 0; input < ROTARY_INPUTS; input++) {
                offsets[input] += index * job.strides[axis][input];
            }
        }
        offsets[ROTARY_FRONT] -= (int64_t)job.turn * job.strides[0][ROTARY_FRONT];
        const auto read = [&](rotary_input input) {
            return widen(static_cast<const T *>(job.inputs[input])[offsets[input]]);
        };
        const wide<T> partner =
            i % job.sizes[0] < job.turn ? -read(ROTARY_BACK) : read(ROTARY_FRONT);
        out[i] = narrow<T>(read(ROTARY_X) * read(ROTARY_COSINES) + partner * read(ROTARY_SINES));
    }
}

} // namespace

weft_status run_rotary(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    rotation job = {};
    job.rank = (size_t)out->rank;
    job.turn = rotary_turn(call);
    for (int input = 0; input < ROTARY_INPUTS; input++) {
        job.inputs[input] = call->inputs[input]->data;
        for (int32_t axis = 0; axis < out->rank; axis++) {
            job.sizes[axis] = (size_t)size_from_back(out, axis + 1);
            job.strides[axis][input] = stride_from_back(call->inputs[input], axis + 1);
        }
    }
    return with_floating_type(out->type, [&](auto zero) {
        using T = decltype(zero);
        return launch_items(static_cast<cuda_stream *>(call->stream), rotate<T>, out->count,
                            static_cast<T *>(out->data), job);
    });
}
