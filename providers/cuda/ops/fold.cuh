/*
 * Combines each of many lines into one result, in an order that depends only on the shapes. A long
 * line is cut into segments, whose results a further pass combines.
 */
#ifndef CUDA_OPS_FOLD_CUH
#define CUDA_OPS_FOLD_CUH

#include "providers/cuda/ops/elements.cuh"

extern "C" {
#include "providers/cuda/ops/working_memory.h"
}

/* ---- Teams ---- */

/* A team of threads takes one segment of one line, and a block holds one team or several. */
struct team_plan {
    divisor lines;
    size_t length;
    size_t segment;
    size_t segments;
    unsigned int members; /* of a team; a power of two */
    unsigned int teams;   /* of a block */
    bool across;          /* neighbouring threads are in different teams */

    launch_shape shape(const cuda_stream *stream) const
    {
        return {blocks_for(stream, parts_of(lines.size * segments, teams)), members * teams};
    }
};

/* There is at least one line, and it is not empty. */
inline team_plan plan_teams(size_t line_count, size_t length, bool across)
{
    constexpr size_t FEWEST_EACH = 4;
    const size_t segment = at_most(length, across ? ACROSS_SEGMENT : ALONG_SEGMENT);
    const size_t segments = parts_of(length, segment);
    unsigned int members = 1;
    while (members < (across ? BLOCK_SIZE / WARP_SIZE : BLOCK_SIZE) &&
           members * FEWEST_EACH < segment) {
        members *= 2;
    }
    const size_t tasks = line_count * segments;
    const unsigned int teams = tasks > 1 ? (unsigned int)at_most(BLOCK_SIZE / members, tasks) : 1;
    return {divisor_of(line_count), length, segment, segments, members, teams, across};
}

/* A thread's place. A team with no work has an empty segment, and still comes to the barriers. */
struct team_member {
    size_t line;
    size_t segment;
    size_t first;
    size_t end;
    unsigned int number;  /* in the team */
    unsigned int spacing; /* between the thread indices of its members */
};

template <typename Body> __device__ void for_segments(const team_plan &plan, Body body)
{
    const size_t total = plan.lines.size * plan.segments;
    const unsigned int team = plan.across ? threadIdx.x % plan.teams : threadIdx.x / plan.members;
    team_member me;
    me.number = plan.across ? threadIdx.x / plan.teams : threadIdx.x % plan.members;
    me.spacing = plan.across ? plan.teams : 1;
    for (size_t base = (size_t)blockIdx.x * plan.teams; base < total;
         base += (size_t)gridDim.x * plan.teams) {
        me.segment = base + team;
        me.line = divide(me.segment, plan.lines);
        me.first = lesser(me.segment * plan.segment, plan.length);
        me.end = lesser(me.first + plan.segment, plan.length);
        body(me);
    }
}

/* ---- Folding ---- */

/*
 * A Rule has a type `partial`, and these:
 *
 *     none()                  what no elements combine to
 *     start(line)             whatever term() needs of a line, worked out once
 *     term(start, position)
 *     combine(a, b)           which may be given them in either order
 *     finish(line, total)
 */
template <typename Rule>
__global__ void fold_segments(IN_PLACE Rule rule, team_plan plan,
                              const typename Rule::partial *from, typename Rule::partial *to)
{
    using partial = typename Rule::partial;
    __shared__ partial totals[BLOCK_SIZE];
    for_segments(plan, [&](const team_member &me) {
        partial total = rule.none();
        const auto start = rule.start(me.line);
#pragma unroll 1
        for (size_t i = me.first + me.number; i < me.end; i += plan.members) {
            total = rule.combine(total, from != nullptr ? from[me.line * plan.length + i]
                                                        : rule.term(start, i));
        }
        for (unsigned int half = plan.members / 2; half > 0; half /= 2) {
            if (me.number >= half && me.number < 2 * half) {
                totals[threadIdx.x] = total;
            }
            __syncthreads();
            if (me.number < half) {
                total = rule.combine(total, totals[threadIdx.x + half * me.spacing]);
            }
        }
        if (me.number == 0 && me.first < me.end) {
            if (plan.segments > 1) {
                to[me.line * plan.segments + me.segment] = total;
            } else {
                rule.finish(me.line, total);
            }
        }
        if (plan.members > 1) {
            __syncthreads(); /* before the next segment overwrites the totals */
        }
    });
}

/* `memory` is from cut_partials(). */
template <typename Rule>
weft_status fold_lines(cuda_stream *stream, const Rule &rule, team_plan plan, void *memory)
{
    using partial = typename Rule::partial;
    static_assert(sizeof(partial) <= PARTIAL_SIZE);
    const partial *from = nullptr;
    partial *to = static_cast<partial *>(memory);
    for (;;) {
        TRY(launch(stream, fold_segments<Rule>, plan.shape(stream), rule, plan, from, to));
        if (plan.segments == 1) {
            return WEFT_OK;
        }
        from = to;
        to += plan.lines.size * plan.segments;
        plan = plan_teams(plan.lines.size, plan.segments, false);
    }
}

/* ---- Sums of exponentials ---- */

/* exp(largest) * sum, which cannot overflow. */
template <typename W> struct exp_total {
    W largest;
    double sum;

    __device__ double logarithm() const
    {
        return largest + log(sum);
    }
};

/* The part of a Rule that adds those up. A term x is {x, 1}. */
template <typename W> struct exp_rule {
    using partial = exp_total<W>;

    static __device__ partial none()
    {
        return {-INFINITY, 0};
    }

    static __device__ partial combine(partial a, partial b)
    {
        const partial high = b.largest > a.largest ? b : a;
        const partial low = b.largest > a.largest ? a : b;
        const W factor = low.largest == high.largest ? 1 : exp(low.largest - high.largest);
        return {high.largest, high.sum + low.sum * factor};
    }
};

#endif
