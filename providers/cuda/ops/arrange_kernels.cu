#include "providers/cuda/ops/elements.cuh"

extern "C" {
#include "providers/cuda/ops/arrange.h"
}

/* Fills the output with what `element_for(job, position)` gives, which each job overloads. */
template <typename Job> __global__ void arrange(size_t count, IN_PLACE Job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        store_bits(job.to.out, (int64_t)i, job.to.size, element_for(job, i));
    }
}

/* The kept position that a border repeats. `own` counts from the first kept one, and is not one. */
static __device__ int64_t repeated_position(pad_mode mode, const padded_axis &axis, int64_t own)
{
    const int64_t kept = axis.margin.kept;
    if (mode == PAD_EDGE) {
        return own < 0 ? 0 : kept - 1;
    }
    size_t distance = (size_t)(own < 0 ? -own : own);
    const int64_t phase = (int64_t)divide(distance, axis.period);
    const bool backwards = mode == PAD_REFLECT ? phase >= kept : own < 0 && phase > 0;
    return backwards ? (int64_t)(axis.period.size - (size_t)phase) : phase;
}

static __device__ element_bits element_for(const pad_job &job, size_t position)
{
    int64_t offset = 0;
    for (int32_t number = job.rank - 1; number >= 0; number--) {
        const padded_axis &axis = job.axes[number];
        int64_t own = (int64_t)divide(position, axis.by) - axis.margin.before;
        if (own < 0 || own >= axis.margin.kept) {
            if (job.mode == PAD_CONSTANT) {
                return job.value != nullptr ? load_bits(job.value, 0, job.to.size) : element_bits{};
            }
            own = repeated_position(job.mode, axis, own);
        }
        offset += (axis.margin.cropped + own) * axis.stride;
    }
    return load_bits(job.in, offset, job.to.size);
}

static __device__ element_bits element_for(const trilu_job &job, size_t position)
{
    size_t rest = position;
    const int64_t column = (int64_t)divide(rest, job.columns);
    const int64_t diagonal = column - (int64_t)divide(rest, job.rows);
    if (job.upper ? diagonal < job.diagonal : diagonal > job.diagonal) {
        return {};
    }
    return load_bits(job.in.data, offset_of(job.in.at, position), job.to.size);
}

static __device__ element_bits element_for(const reverse_job &job, size_t position)
{
    const int64_t row = offset_of(job.lengths.at, position);
    const int64_t length = load_index(job.lengths.data, job.lengths.type, row);
    const int64_t frame = offset_of(job.frame, position);
    if (length < 0 || length > job.frames) {
        if (frame == 0) {
            report_fault(job.fault, row, length, job.frames);
        }
        return {};
    }
    const int64_t distance = frame < length ? length - 1 - frame - frame : 0;
    return load_bits(job.in.data, offset_of(job.in.at, position) + distance * job.frame_step,
                     job.to.size);
}

static __device__ element_bits element_for(const one_hot_job &job, size_t position)
{
    const size_t inner = divide(position, job.inner);
    const int64_t own = (int64_t)divide(position, job.depth);
    const int64_t index =
        load<int64_t>(job.indices, job.index_type, (int64_t)(position * job.inner.size + inner));
    return load_bits(job.values, (int64_t)(index == own || index == own - (int64_t)job.depth.size),
                     job.to.size);
}

weft_status launch_pad(cuda_stream *stream, const pad_job *job)
{
    return launch_items(stream, arrange<pad_job>, job->to.count, *job);
}

weft_status launch_trilu(cuda_stream *stream, const trilu_job *job)
{
    return launch_items(stream, arrange<trilu_job>, job->to.count, *job);
}

weft_status launch_reverse(cuda_stream *stream, const reverse_job *job)
{
    return launch_items(stream, arrange<reverse_job>, job->to.count, *job);
}

weft_status launch_one_hot(cuda_stream *stream, const one_hot_job *job)
{
    return launch_items(stream, arrange<one_hot_job>, job->to.count, *job);
}

static __global__ void count_off(size_t count, range_job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        if (job.floating) {
            store(job.out, job.type, (int64_t)i, job.real_start + (double)i * job.real_delta);
        } else {
            store(job.out, job.type, (int64_t)i, (uint64_t)job.start + i * (uint64_t)job.delta);
        }
    }
}

weft_status launch_range(cuda_stream *stream, size_t count, const range_job *job)
{
    return launch_items(stream, count_off, count, *job);
}
