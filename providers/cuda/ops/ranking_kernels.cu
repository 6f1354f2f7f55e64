#include "providers/cuda/ops/fold.cuh"
#include "providers/cuda/ops/sort.cuh"

extern "C" {
#include "providers/cuda/ops/ranking.h"
}

/* Both a Source to sort and a Rule to fold by. */
struct ranked_lines : ordered_by_key {
    using partial = candidate;
    ranking_job job;

    __device__ int64_t start(size_t line) const
    {
        return offset_of(job.from.starts.at, line);
    }

    /* Of equal elements the one with the lower index wins, so `last_wins` counts from the end. */
    __device__ size_t turned(size_t position) const
    {
        return job.rule.last_wins ? job.from.length - 1 - position : position;
    }

    __device__ candidate term(int64_t first, size_t position) const
    {
        const operand &in = job.from.starts;
        const uint64_t own = load_key(in.data, in.type, first + (int64_t)position * job.from.step);
        const bool stays_first = job.rule.nan_wins && job.floating && own == NAN_KEY;
        return {job.rule.smallest && !stays_first ? ~own : own, turned(position)};
    }

    __device__ uint64_t key(size_t line, size_t position) const
    {
        return term(start(line), position).key;
    }

    static __device__ candidate none()
    {
        return {0, UINT64_MAX};
    }

    static __device__ candidate combine(candidate a, candidate b)
    {
        return before(a, b) ? a : b;
    }

    __device__ void finish(size_t line, candidate best) const
    {
        job.indices[line] = (int64_t)turned(best.index);
    }
};

weft_status launch_arg(cuda_stream *stream, const ranking_job *job)
{
    const lines &from = job->from;
    const team_plan plan =
        plan_teams(from.count, from.length, lie_across(&from.starts.at, from.step));
    return fold_lines(stream, ranked_lines{{}, *job}, plan, job->memory);
}

static __global__ void write_best(size_t count, IN_PLACE ranking_job job, sorted_lines sorted)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        size_t outer = i;
        const size_t inner = divide(outer, job.inner);
        const size_t rank = divide(outer, job.k);
        const size_t line = outer * job.inner.size + inner;
        const int64_t index = (int64_t)sorted.best[line * sorted.spacing + rank].index;
        if (job.indices != nullptr) {
            job.indices[i] = index;
        }
        if (job.values != nullptr) {
            const int64_t offset = offset_of(job.from.starts.at, line) + index * job.from.step;
            store_bits(job.values, (int64_t)i, job.size,
                       load_bits(job.from.starts.data, offset, job.size));
        }
    }
}

weft_status launch_top_k(cuda_stream *stream, const ranking_job *job)
{
    sorted_lines sorted = {};
    TRY(sort_lines(stream, ranked_lines{{}, *job}, job->from.count, job->from.length, job->k.size,
                   static_cast<candidate *>(job->memory), &sorted));
    return launch_items(stream, write_best, job->from.count * job->k.size, *job, sorted);
}
