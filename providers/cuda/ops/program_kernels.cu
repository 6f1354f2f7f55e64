#include "providers/cuda/ops/operations.cuh"

extern "C" {
#include "providers/common/ops/batch_norm.h"
#include "providers/cuda/ops/program.h"
}

/*
 * A thread works on this many elements at once, so that their loads overlap and share the cost of
 * reading the program. They lie far apart: it is neighbouring threads that have neighbours.
 */
constexpr int BATCH = 4;

template <typename T> struct batch {
    T of[BATCH];
};

template <typename Body> __device__ void for_batch(Body body)
{
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
        body(i);
    }
}

template <typename W>
__device__ batch<W> load_batch(const operand &from, const batch<size_t> &positions)
{
    batch<int64_t> offsets;
    if (from.at.rank == 1) {
        for_batch(
            [&](int i) { offsets.of[i] = (int64_t)positions.of[i] * from.at.axes[0].stride; });
    } else {
        for_batch([&](int i) { offsets.of[i] = offset_of(from.at, positions.of[i]); });
    }
    batch<W> values;
    with_elements(from.data, from.type, [&](auto *elements) {
        for_batch([&](int i) { values.of[i] = convert<W>(widen(elements[offsets.of[i]])); });
    });
    return values;
}

template <typename W>
__device__ batch<W> compute_batch(const program_step &step, batch<W> x, const batch<W> &y)
{
    if (step.does == OP_ADD) {
        for_batch([&](int i) { x.of[i] = combined(OP_ADD, x.of[i], y.of[i]); });
    } else if (step.does == OP_MUL) {
        for_batch([&](int i) { x.of[i] = combined(OP_MUL, x.of[i], y.of[i]); });
    } else if (step.does != OP_COPY) {
        for_batch(
            [&](int i) { x.of[i] = computed(step.does, x.of[i], y.of[i], step.alpha, step.beta); });
    }
    return x;
}

template <typename W>
__device__ batch<W> run_steps(const program &work, const batch<size_t> &positions)
{
    batch<W> kept[CHAIN_LINKS];
    batch<W> result = {};
    for (int number = 0; number < work.step_count; number++) {
        const program_step &step = work.steps[number];
        const auto fetch = [&](int source) {
            batch<W> values = result;
            if (source < FIRST_RESULT) {
                values = load_batch<W>(work.inputs[source], positions);
            } else if (source < FIRST_RESULT + number - 1) {
                values = kept[source - FIRST_RESULT];
            } else if (source == FROM_ALPHA) {
                for_batch([&](int i) { values.of[i] = convert<W>(step.alpha); });
            }
            return values;
        };
        result = compute_batch(step, fetch(step.sources[0]), fetch(step.sources[1]));
        for_batch([&](int i) { result.of[i] = as_stored(work.rounding, result.of[i]); });
        if (step.kept) {
            kept[number] = result;
        }
    }
    return result;
}

template <typename W> __global__ void run_program(size_t batches, IN_PLACE program work)
{
    for (size_t first = first_item(); first < batches; first += item_step()) {
        /* Past the end, a thread does its first element again. */
        batch<size_t> positions;
        for_batch([&](int i) {
            const size_t position = first + (size_t)i * batches;
            positions.of[i] = position < work.count ? position : first;
        });
        const batch<W> result = run_steps<W>(work, positions);
        with_elements(work.out, work.out_type, [&](auto *elements) {
            for_batch([&](int i) { assign(elements[positions.of[i]], result.of[i]); });
        });
    }
}

weft_status launch_program(cuda_stream *stream, const program *work)
{
    return with_wide_type(work->type, [&](auto zero) {
        return launch_items(stream, run_program<decltype(zero)>, (work->count + BATCH - 1) / BATCH,
                            *work);
    });
}

static __global__ void fold_statistics(size_t channels, IN_PLACE statistics_job job)
{
    for (size_t i = first_item(); i < channels; i += item_step()) {
        const auto parameter = [&](int which) {
            return load<double>(job.parameters[which], job.parameter_types[which], (int64_t)i);
        };
        const double factor = parameter(NORM_SCALE) / sqrt(parameter(NORM_VARIANCE) + job.epsilon);
        store(job.factors, job.type, (int64_t)i, factor);
        store(job.offsets, job.type, (int64_t)i,
              parameter(NORM_BIAS) - parameter(NORM_MEAN) * factor);
    }
}

weft_status launch_statistics(cuda_stream *stream, size_t channels, const statistics_job *job)
{
    return launch_items(stream, fold_statistics, channels, *job);
}
