#include "providers/cuda/ops/fold.cuh"
#include "providers/cuda/ops/sort.cuh"

extern "C" {
#include "providers/cuda/ops/select.h"
}

static __device__ const float *row_of(const select_job &job, size_t hypothesis, size_t member)
{
    return job.members[member] + (size_t)job.hypotheses[hypothesis].row * job.columns.size;
}

/* ---- Each member's log-sum-exp ---- */

struct log_sum_rule : exp_rule<float> {
    select_job job;

    __device__ const float *start(size_t line) const
    {
        return row_of(job, line / job.member_count, line % job.member_count);
    }

    static __device__ partial term(const float *row, size_t column)
    {
        return {row[column], 1};
    }

    __device__ void finish(size_t line, partial total) const
    {
        job.exact_log_sums[line] = total.largest == INFINITY ? NAN : total.logarithm();
        job.log_sums[line] = (float)job.exact_log_sums[line];
    }
};

static __global__ void open_standings(size_t count, select_job job)
{
    for (size_t i = first_item(); i < count; i += item_step()) {
        double shift = 0;
        for (size_t member = 0; member < job.member_count; member++) {
            shift += job.weights[member] * job.exact_log_sums[i * job.member_count + member];
        }
        const bool alive = isfinite((float)shift);
        const bool on_logits = (job.hypotheses[i].flags & PENALIZE_LOGITS) != 0;
        job.standings[i] = {shift, alive ? job.factors[i].score - shift : -HUGE_VAL,
                            on_logits ? 0 : (float)shift, 0};
        job.totals[i] = alive ? 0 : -INFINITY;
    }
}

/* ---- Edits ---- */

/* A block takes an edit. Edits may overlap, but all that write to a mark write the same. */
static __global__ void mark_edits(select_job job)
{
    for (size_t number = blockIdx.x; number < job.edit_count; number += gridDim.x) {
        size_t owner = 0;
        size_t last = (size_t)job.sizes.hypotheses - 1;
        while (owner < last) {
            const size_t middle = (owner + last) / 2;
            if ((size_t)job.hypotheses[middle].edit_end > number) {
                last = middle;
            } else {
                owner = middle + 1;
            }
        }
        const edit_entry edit = job.edits[number];
        uint8_t *marks = job.marks + 2 * owner * job.columns.size + (size_t)(edit.penalizes != 0);
        for (int64_t column = edit.first + threadIdx.x; column < edit.end; column += blockDim.x) {
            marks[2 * column] = 1;
        }
    }
}

/* A candidate's score less its hypothesis's offset. Log-softmax only shifts, so it comes later. */
static __device__ float value_of(const select_job &job, size_t hypothesis, size_t column)
{
    const standing &known = job.standings[hypothesis];
    const size_t mark = 2 * (hypothesis * job.columns.size + column);
    if ((int64_t)column < known.first_column || (job.edit_count > 0 && job.marks[mark] != 0)) {
        return -INFINITY;
    }
    float value = 0;
#pragma unroll 1
    for (size_t member = 0; member < job.member_count; member++) {
        value += job.weights[member] * row_of(job, hypothesis, member)[column];
    }
    if (job.edit_count == 0 || job.marks[mark + 1] == 0) {
        return value;
    }
    const float distance = value - known.penalty_origin;
    const float penalty = job.factors[hypothesis].penalty;
    return known.penalty_origin + (distance < 0 ? distance * penalty : distance / penalty);
}

/* ---- Splits and totals ---- */

/* Masks the columns before a split if those after it together outweigh each of them. */
struct split_rule {
    struct partial {
        float best_before;
        exp_total<float> after;
    };

    select_job job;

    static __device__ partial none()
    {
        return {-INFINITY, exp_rule<float>::none()};
    }

    static __device__ size_t start(size_t line)
    {
        return line;
    }

    __device__ partial term(size_t hypothesis, size_t column) const
    {
        const float value = value_of(job, hypothesis, column);
        if ((int64_t)column < job.hypotheses[hypothesis].split) {
            return {value, exp_rule<float>::none()};
        }
        return {-INFINITY, {value, 1}};
    }

    static __device__ partial combine(partial a, partial b)
    {
        return {fmaxf(a.best_before, b.best_before), exp_rule<float>::combine(a.after, b.after)};
    }

    __device__ void finish(size_t hypothesis, partial total) const
    {
        if (total.after.logarithm() > total.best_before) {
            job.standings[hypothesis].first_column = job.hypotheses[hypothesis].split;
        }
    }
};

struct total_rule : exp_rule<float> {
    select_job job;

    static __device__ size_t start(size_t line)
    {
        return line;
    }

    __device__ partial term(size_t hypothesis, size_t column) const
    {
        const float centre = (float)job.standings[hypothesis].shift;
        return {(value_of(job, hypothesis, column) - centre) / job.factors[hypothesis].temperature,
                1};
    }

    __device__ void finish(size_t hypothesis, partial sum) const
    {
        standing &known = job.standings[hypothesis];
        const int64_t flags = job.hypotheses[hypothesis].flags;
        if ((flags & (GIVE_TOTAL | SUBTRACT_TOTAL)) == 0 || !isfinite((float)known.shift)) {
            return;
        }
        const double missed = (float)known.shift - known.shift;
        const double total = sum.logarithm() + missed / job.factors[hypothesis].temperature;
        job.totals[hypothesis] = (float)total;
        known.offset -= (flags & SUBTRACT_TOTAL) != 0 && isfinite(total) ? total : 0;
    }
};

/* ---- The best of each group ---- */

/* A group's line has the columns of one hypothesis after another, as many as the largest has. */
struct group_candidates : ordered_by_key {
    struct scored {
        double score; /* -infinity if there is no such candidate */
        size_t hypothesis;
        size_t column;
    };

    select_job job;

    __device__ scored at(size_t group, size_t position) const
    {
        const size_t column = divide(position, job.columns);
        const size_t hypothesis = position + (group > 0 ? (size_t)job.groups[group - 1] : 0);
        if (hypothesis >= (size_t)job.groups[group]) {
            return {-HUGE_VAL, 0, 0};
        }
        const double score = job.standings[hypothesis].offset + value_of(job, hypothesis, column);
        return {isnan(score) ? -HUGE_VAL : score, hypothesis, column};
    }

    __device__ uint64_t key(size_t group, size_t position) const
    {
        return key_of(at(group, position).score);
    }
};

static __global__ void write_picks(size_t count, IN_PLACE group_candidates groups,
                                   sorted_lines sorted, size_t found)
{
    const select_job &job = groups.job;
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t group = i / (size_t)job.sizes.k;
        const size_t rank = i % (size_t)job.sizes.k;
        group_candidates::scored pick = {-HUGE_VAL, 0, 0};
        if (rank < found) {
            pick = groups.at(group, sorted.best[group * sorted.spacing + rank].index);
        }
        job.scores[i] = (float)pick.score;
        job.picks[2 * i] = pick.score > -HUGE_VAL ? (int64_t)pick.hypothesis : -1;
        job.picks[2 * i + 1] = pick.score > -HUGE_VAL ? (int64_t)pick.column : -1;
    }
}

static weft_status settle_standings(cuda_stream *stream, const select_job &job)
{
    const size_t count = (size_t)job.sizes.hypotheses;
    const size_t columns = job.columns.size;
    TRY(fold_lines(stream, log_sum_rule{{}, job},
                   plan_teams(count * job.member_count, columns, false), job.partials));
    TRY(launch_items(stream, open_standings, count, job));
    if (job.edit_count > 0) {
        TRY(stream_zero(stream, job.marks, 2 * count * columns));
        TRY(launch(stream, mark_edits, {blocks_for(stream, job.edit_count), BLOCK_SIZE}, job));
    }
    const team_plan rows = plan_teams(count, columns, false);
    TRY(job.has_splits ? fold_lines(stream, split_rule{job}, rows, job.partials) : WEFT_OK);
    return job.has_totals ? fold_lines(stream, total_rule{{}, job}, rows, job.partials) : WEFT_OK;
}

weft_status launch_select(cuda_stream *stream, const select_job *job)
{
    TRY(settle_standings(stream, *job));
    const group_candidates groups = {{}, *job};
    const size_t group_count = (size_t)job->sizes.groups;
    const size_t length = job->largest_group * job->columns.size;
    const size_t found = at_most((size_t)job->sizes.k, length);
    sorted_lines sorted = {};
    TRY(sort_lines(stream, groups, group_count, length, found, job->candidates, &sorted));
    return launch_items(stream, write_picks, group_count * (size_t)job->sizes.k, groups, sorted,
                        found);
}
