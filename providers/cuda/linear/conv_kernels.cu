/* In both kernels neighbouring threads have neighbouring positions, and so read a line together. */
#include "providers/cuda/linear/activation.cuh"

extern "C" {
#include "providers/cuda/linear/conv_kernels.h"
}

namespace
{

template <typename T> struct images {
    const T *data;
    int64_t image_stride;
    int64_t channel_stride;
    size_t channels;
    sliding_window window;
};

template <typename T> images<T> images_of(const weft_tensor *input, const sliding_window *window)
{
    return {static_cast<const T *>(input->data), input->strides[0], input->strides[1],
            (size_t)input->dims[1], *window};
}

/* Adds to `offset` where a tap falls on the first `axes` axes. False if that is in the padding. */
__device__ bool find_tap(const sliding_window &window, int32_t axes, size_t position, size_t tap,
                         int64_t &offset)
{
    for (int32_t i = axes - 1; i >= 0; i--) {
        const window_axis &axis = window.axes[i];
        const int64_t along = (int64_t)(position % (size_t)axis.output_size);
        const int64_t reach = (int64_t)(tap % (size_t)axis.taps) * axis.dilation;
        const int64_t at = along * axis.stride - axis.pad_before + reach;
        if (at < 0 || at >= axis.input_size) {
            return false;
        }
        offset += at * axis.input_stride;
        position /= (size_t)axis.output_size;
        tap /= (size_t)axis.taps;
    }
    return true;
}

template <typename T>
__global__ void copy_patches(size_t count, T *patches, const __grid_constant__ images<T> in,
                             patch_range range)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t line = i / range.positions;
        const size_t plane = line / in.window.taps;
        const size_t position = range.first_position + i % range.positions;
        int64_t offset = (int64_t)(range.first_image + plane / in.channels) * in.image_stride +
                         (int64_t)(plane % in.channels) * in.channel_stride;
        const bool inside =
            find_tap(in.window, in.window.rank, position, line % in.window.taps, offset);
        patches[i] = inside ? in.data[offset] : narrow<T>(0);
    }
}

template <typename T> struct filter_bank {
    const T *weights;
    const T *bias; /* or NULL */
    size_t filters;
    size_t group_filters;
    size_t group_channels;
    fused_function activation;
};

/* One filter at one position. Its channels begin at `first` in the input. */
template <typename T>
__device__ wide<T> apply_filter(const images<T> &in, int64_t first, size_t channels,
                                const T *weights, size_t position)
{
    const window_axis &last = in.window.axes[in.window.rank - 1];
    const size_t lines = in.window.taps / (size_t)last.taps;
    const int64_t corner =
        (int64_t)(position % (size_t)last.output_size) * last.stride - last.pad_before;
    wide<T> sum = 0;
    for (size_t line = 0; line < lines; line++) {
        int64_t offset = first;
        if (!find_tap(in.window, in.window.rank - 1, position / (size_t)last.output_size, line,
                      offset)) {
            continue;
        }
        for (size_t channel = 0; channel < channels; channel++, offset += in.channel_stride) {
            const T *taps = weights + (channel * lines + line) * (size_t)last.taps;
            for (int64_t tap = 0; tap < last.taps; tap++) {
                const int64_t at = corner + tap * last.dilation;
                if (at >= 0 && at < last.input_size) {
                    sum += widen(taps[tap]) * widen(in.data[offset + at * last.input_stride]);
                }
            }
        }
    }
    return sum;
}

template <typename T>
__global__ void convolve(size_t count, T *out, const __grid_constant__ images<T> in,
                         filter_bank<T> bank)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t plane = i / in.window.positions;
        const size_t filter = plane % bank.filters;
        const size_t first_channel = filter / bank.group_filters * bank.group_channels;
        const int64_t first = (int64_t)(plane / bank.filters) * in.image_stride +
                              (int64_t)first_channel * in.channel_stride;
        const T *weights = bank.weights + filter * bank.group_channels * in.window.taps;
        wide<T> sum =
            apply_filter(in, first, bank.group_channels, weights, i % in.window.positions);
        if (bank.bias != nullptr) {
            sum += widen(bank.bias[filter]);
        }
        out[i] = narrow<T>(activate(bank.activation, sum));
    }
}

} // namespace

weft_status gather_patches(cuda_stream *stream, void *patches, const sliding_window *window,
                           const weft_tensor *input, patch_range range)
{
    const size_t count = range.images * (size_t)input->dims[1] * window->taps * range.positions;
    return with_floating_type(input->type, [&](auto zero) {
        using T = decltype(zero);
        return launch_items(stream, copy_patches<T>, count, static_cast<T *>(patches),
                            images_of<T>(input, window), range);
    });
}

weft_status convolve_directly(const weft_call *call, const sliding_window *window, size_t groups,
                              fused_function activation)
{
    const weft_tensor *weights = call->inputs[1];
    const weft_tensor *bias = call->inputs[2];
    const weft_tensor *out = call->outputs[0];
    return with_floating_type(out->type, [&](auto zero) {
        using T = decltype(zero);
        filter_bank<T> bank = {};
        bank.weights = static_cast<const T *>(weights->data);
        bank.bias = bias != nullptr ? static_cast<const T *>(bias->data) : nullptr;
        bank.filters = (size_t)weights->dims[0];
        bank.group_filters = bank.filters / groups;
        bank.group_channels = (size_t)weights->dims[1];
        bank.activation = activation;
        return launch_items(static_cast<cuda_stream *>(call->stream), convolve<T>, out->count,
                            static_cast<T *>(out->data), images_of<T>(call->inputs[0], window),
                            bank);
    });
}
