/*
 * A block takes a line in three passes, of which the later two find it in the cache. Its size
 * depends on the line's length alone, and so the bits of a line do not depend on the others.
 */
#include "providers/cuda/combine.cuh"
#include "providers/cuda/floats.cuh"

extern "C" {
#include "providers/cuda/linear/norms_kernels.h"
}

namespace
{

constexpr unsigned int LARGEST_BLOCK = 1024;
constexpr size_t LONG_LINE = 16384; /* such as a vocabulary, of which a run has few */
constexpr size_t SHORT_LINE = 256;  /* that a thread can sum alone, with little rounding */

launch_shape block_for_each(const cuda_stream *stream, size_t lines, size_t length)
{
    return {blocks_for(stream, lines), length >= LONG_LINE ? LARGEST_BLOCK : threads_for(length)};
}

/* ---- Layer and group norms ---- */

template <typename T> struct factor_row {
    const T *data;
    size_t span;

    __device__ factor_row(const norm_factor &factor, size_t row)
        : data(static_cast<const T *>(factor.data) + row % factor.rows * factor.row_step),
          span(factor.span)
    {
    }

    __device__ wide<T> operator[](size_t i) const
    {
        return widen(data[span == 1 ? i : i / span]);
    }
};

template <typename T> __global__ void __launch_bounds__(LARGEST_BLOCK) normalize(row_norm job)
{
    using Real = wide<T>;
    for (size_t row = blockIdx.x; row < job.rows; row += gridDim.x) {
        const T *in = static_cast<const T *>(job.in) + row * job.length;
        Real mean = 0;
        if (job.centres) {
            for (size_t i = threadIdx.x; i < job.length; i += blockDim.x) {
                mean += widen(in[i]);
            }
            mean = block_combine(mean, sum_of()) / (Real)job.length;
        }
        Real squares = 0;
        for (size_t i = threadIdx.x; i < job.length; i += blockDim.x) {
            squares += (widen(in[i]) - mean) * (widen(in[i]) - mean);
        }
        const Real inverse =
            1 / sqrt(block_combine(squares, sum_of()) / (Real)job.length + job.epsilon);

        const factor_row<T> scale(job.scale, row);
        const factor_row<T> bias(job.bias, row);
        T *out = static_cast<T *>(job.out) + row * job.width;
        for (size_t i = threadIdx.x; i < job.width; i += blockDim.x) {
            const Real value = (widen(in[job.length == 1 ? 0 : i]) - mean) * inverse * scale[i];
            out[i] = narrow<T>(bias.data != nullptr ? value + bias[i] : value);
        }
        if (threadIdx.x == 0 && job.means != nullptr) {
            job.means[row] = (float)mean;
        }
        if (threadIdx.x == 0 && job.inverse_deviations != nullptr) {
            job.inverse_deviations[row] = (float)inverse;
        }
    }
}

/* ---- Softmax ---- */

template <typename T> struct softmax_job {
    T *out;
    const T *in;
    softmax_lines lines;
    int takes_log;
    int works_alone; /* a thread has a line to itself, beside those of its neighbours */
};

template <typename T>
__global__ void __launch_bounds__(LARGEST_BLOCK) softmax(size_t count, softmax_job<T> job)
{
    using Real = wide<T>;
    const size_t inner = job.lines.inner;
    const size_t first = job.works_alone ? 0 : threadIdx.x * inner;
    const size_t step = job.works_alone ? inner : blockDim.x * inner;
    const size_t end = job.lines.length * inner;
    const size_t line_step = job.works_alone ? item_step() : gridDim.x;
    for (size_t line = job.works_alone ? first_item() : blockIdx.x; line < count;
         line += line_step) {
        const size_t start = line / inner * end + line % inner;
        const T *in = job.in + start;
        Real most = -INFINITY;
        for (size_t i = first; i < end; i += step) {
            most = max_of()(most, widen(in[i]));
        }
        most = job.works_alone ? most : block_combine(most, max_of());
        Real total = 0;
        for (size_t i = first; i < end; i += step) {
            total += exp(widen(in[i]) - most);
        }
        total = job.works_alone ? total : block_combine(total, sum_of());
        const Real log_total = log(total);
        for (size_t i = first; i < end; i += step) {
            const Real shifted = widen(in[i]) - most;
            job.out[start + i] =
                narrow<T>(job.takes_log ? shifted - log_total : exp(shifted) / total);
        }
    }
}

} // namespace

weft_status normalize_rows(cuda_stream *stream, const row_norm *job)
{
    return with_floating_type(job->type, [&](auto zero) {
        return launch(stream, normalize<decltype(zero)>,
                      block_for_each(stream, job->rows, job->width), *job);
    });
}

weft_status softmax_of_lines(cuda_stream *stream, const weft_tensor *out, const weft_tensor *in,
                             softmax_lines lines, bool takes_log)
{
    const size_t count = lines.outer * lines.inner;
    const bool works_alone = lines.inner > 1 && lines.length <= SHORT_LINE;
    return with_floating_type(in->type, [&](auto zero) {
        using T = decltype(zero);
        const softmax_job<T> job = {static_cast<T *>(out->data), static_cast<const T *>(in->data),
                                    lines, takes_log, works_alone};
        if (works_alone) {
            return launch_items(stream, softmax<T>, count, job);
        }
        return launch(stream, softmax<T>, block_for_each(stream, count, lines.length), count, job);
    });
}
