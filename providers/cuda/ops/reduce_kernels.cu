#include "providers/cuda/ops/fold.cuh"
#include "providers/cuda/ops/operations.cuh"

extern "C" {
#include "providers/cuda/ops/reduce.h"
}

/* ---- Reductions ---- */

template <typename W> struct reduced_elements {
    reduce_job job;

    __device__ int64_t start(size_t line) const
    {
        return offset_of(job.kept.at, line);
    }

    __device__ W element(int64_t first, size_t position) const
    {
        return load<W>(job.kept.data, job.kept.type, first + offset_of(job.reduced, position));
    }
};

template <typename W> struct arithmetic_rule : reduced_elements<W> {
    using partial = W;
    using reduced_elements<W>::job;

    __device__ W none() const
    {
        return convert<W>(job.reduction.identity);
    }

    __device__ W term(int64_t first, size_t position) const
    {
        const W x = this->element(first, position);
        if (job.reduction.before == OP_SQUARE) {
            return combined(OP_MUL, x, x);
        }
        return job.reduction.before == OP_ABS ? magnitude(x) : x;
    }

    __device__ W combine(W a, W b) const
    {
        return combined(job.reduction.combine, a, b);
    }

    __device__ void finish(size_t line, W total) const
    {
        if constexpr (std::is_floating_point_v<W>) {
            if (job.reduction.after != OP_COPY) {
                total = job.reduction.after == OP_SQRT ? sqrt(total) : log(total);
            }
        }
        store(job.out, job.kept.type, (int64_t)line,
              job.reduction.averages ? quotient(total, (W)job.length) : total);
    }
};

template <typename W> struct log_sum_exp_rule : reduced_elements<W>, exp_rule<W> {
    __device__ exp_total<W> term(int64_t first, size_t position) const
    {
        return {this->element(first, position), 1};
    }

    __device__ void finish(size_t line, exp_total<W> total) const
    {
        store(this->job.out, this->job.kept.type, (int64_t)line, total.logarithm());
    }
};

template <typename Rule> static weft_status reduce_by(cuda_stream *stream, const reduce_job *job)
{
    Rule rule = {};
    rule.job = *job;
    const bool across =
        job->reduced.rank > 0 && lie_across(&job->kept.at, job->reduced.axes[0].stride);
    return fold_lines(stream, rule, plan_teams(layout_count(&job->kept.at), job->length, across),
                      job->partials);
}

weft_status launch_reduce(cuda_stream *stream, const reduce_job *job)
{
    if (job->reduction.centres) {
        return job->type == WEFT_FLOAT32 ? reduce_by<log_sum_exp_rule<float>>(stream, job)
                                         : reduce_by<log_sum_exp_rule<double>>(stream, job);
    }
    if (is_floating(job->type)) {
        return reduce_by<arithmetic_rule<double>>(stream, job);
    }
    return job->type == WEFT_UINT64 ? reduce_by<arithmetic_rule<uint64_t>>(stream, job)
                                    : reduce_by<arithmetic_rule<int64_t>>(stream, job);
}

/* ---- Running totals ---- */

/* The total of a team's members up to this one. `before` gets that of the earlier ones, if any. */
template <typename W>
static __device__ W scan_team(const team_plan &plan, const team_member &me, operation combine,
                              W total, W &before)
{
    __shared__ W totals[BLOCK_SIZE];
    for (unsigned int distance = 1; distance < plan.members; distance *= 2) {
        totals[threadIdx.x] = total;
        __syncthreads();
        if (me.number >= distance) {
            const W earlier = totals[threadIdx.x - distance * me.spacing];
            total = combined(combine, earlier, total);
            before = combined(combine, earlier, before);
        }
        __syncthreads();
    }
    return total;
}

/*
 * Each member has a stretch of its team's segment. With `only_totals`, each segment's total goes
 * to `carries`. Otherwise these, if there are any, hold the total of all that precedes a segment.
 */
template <typename W>
static __global__ void scan_segments(IN_PLACE scan_job job, team_plan plan, W *carries,
                                     bool only_totals)
{
    const size_t stretch = (plan.segment + plan.members - 1) / plan.members;
    for_segments(plan, [&](const team_member &me) {
        const size_t first = lesser(me.first + me.number * stretch, me.end);
        const size_t end = lesser(first + stretch, me.end);
        const int64_t from = offset_of(job.from.starts.at, me.line);
        const auto term = [&](size_t i) {
            const W x = load<W>(job.from.starts.data, job.from.starts.type,
                                from + (int64_t)i * job.from.step);
            return job.counts ? (W)(x != 0) : x;
        };
        W running = job.combine == OP_MUL;
        W total = running;
#pragma unroll 1
        for (size_t i = first; i < end; i++) {
            total = combined(job.combine, total, term(i));
        }
        total = scan_team(plan, me, job.combine, total, running);
        if (me.first == me.end) {
            return;
        }
        const size_t carry = me.line * plan.segments + me.segment;
        if (only_totals) {
            if (me.number == plan.members - 1) {
                carries[carry] = total;
            }
            return;
        }
        running = plan.segments > 1 ? combined(job.combine, carries[carry], running) : running;
        const int64_t to = offset_of(job.to.starts.at, me.line);
#pragma unroll 1
        for (size_t i = first; i < end; i++) {
            const W next = combined(job.combine, running, term(i));
            store(job.to.starts.data, job.to.starts.type, to + (int64_t)i * job.to.step,
                  job.exclusive ? running : next);
            running = next;
        }
    });
}

template <typename W>
static weft_status scan_as(cuda_stream *stream, const scan_job &job, weft_type type)
{
    const team_plan plan =
        plan_teams(job.from.count, job.from.length, lie_across(&job.from.starts.at, job.from.step));
    W *carries = static_cast<W *>(job.partials);
    if (plan.segments > 1) {
        TRY(launch(stream, scan_segments<W>, plan.shape(stream), job, plan, carries, true));
        lines totals = {{carries, type, {}}, 1, job.from.count, plan.segments};
        layout_add(&totals.starts.at, (int64_t)totals.count, (int64_t)totals.length);
        W *rest = carries + totals.count * totals.length;
        TRY(scan_as<W>(stream, {totals, totals, job.combine, true, false, rest}, type));
    }
    return launch(stream, scan_segments<W>, plan.shape(stream), job, plan, carries, false);
}

weft_status launch_scan(cuda_stream *stream, const scan_job *job)
{
    return is_floating(job->from.starts.type) ? scan_as<double>(stream, *job, WEFT_FLOAT64)
                                              : scan_as<uint64_t>(stream, *job, WEFT_UINT64);
}
