/*
 * The Reduce operators, as one driver over the elementwise row functions.
 *
 * The reduced axes at the end of the shape form contiguous runs, each folded to one value. The
 * other reduced axes are stepped through in order, for a chunk of results at a time. The order of
 * operations thus depends on the reduced axes alone, never on the kept ones or on the threads.
 */
#include <math.h>
#include <string.h>

#include "providers/common/ops/reduce.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/ops.h"

enum {
    SHORTEST_RUN = 16, /* shorter ones are quicker to step through */
    GROUP = 256,       /* steps that are combined apart, so that long sums round less */
    SUM_BLOCK = 8192,  /* the same for the floats of a run */
};

typedef struct reduce_job {
    const reducer *reduction;
    const simd_table *simd;
    weft_type in_type;
    weft_type type;
    size_t run;         /* elements in a run; 1 if there are no runs */
    tensor_walk across; /* the other reduced axes of operand 0 */
} reduce_job;

/* A chunk of results in the making. */
typedef struct chunk_pass {
    const reduce_job *job;
    const reducer *reduction;
    ptrdiff_t step; /* between the first input elements of neighbouring results */
    size_t count;
    const chunk *centres;
    size_t steps_taken;
    chunk *total;
    chunk *group;
} chunk_pass;

static void apply(const reduce_job *job, operation does, void *out, const void *x, const void *y,
                  size_t count)
{
    formula_row(rows_of(does), job->type)(
        &(row_args){.out = out, .in = {x, y}, .count = count, .simd = job->simd});
}

/* Combines `values` into `sums`, or starts `sums` with them. */
static void gather_into(const chunk_pass *pass, void *sums, const void *values, size_t count,
                        bool first)
{
    if (first) {
        memcpy(sums, values, count * element_size(pass->job->type));
    } else {
        apply(pass->job, pass->reduction->combine, sums, sums, values, count);
    }
}

/* Up to CHUNK input elements, ready to be combined. `centres` has one for each, or is NULL. */
static const void *load_terms(const chunk_pass *pass, chunk *spare, strip from,
                              const chunk *centres, size_t count)
{
    const void *terms = load_chunk(spare, pass->job->type, from, count);
    if (centres != NULL) {
        apply(pass->job, OP_SUB, spare, terms, centres, count);
        terms = spare;
    }
    if (pass->reduction->before != OP_COPY) {
        apply(pass->job, pass->reduction->before, spare, terms, NULL, count);
        terms = spare;
    }
    return terms;
}

static float sum_floats(const simd_table *simd, const float *values, size_t count)
{
    double sum = 0;
    for (size_t done = 0; done < count; done += SUM_BLOCK) {
        sum += simd->sum(values + done, at_most(count - done, SUM_BLOCK));
    }
    return (float)sum;
}

/* Folds the run at `data` into results[index]. */
static void fold_run(const chunk_pass *pass, void *data, chunk *results, size_t index)
{
    const reduce_job *job = pass->job;
    const size_t size = element_size(job->type);
    const bool sums_floats = job->type == WEFT_FLOAT32 && pass->reduction->combine == OP_ADD;
    if (sums_floats && job->in_type == WEFT_FLOAT32 && pass->reduction->before == OP_COPY) {
        results->float32[index] = sum_floats(job->simd, data, job->run);
        return;
    }

    size_t width = at_most(job->run, CHUNK);
    chunk centre;
    if (pass->centres != NULL) {
        copy_elements(&centre, 1, pass->centres->any_type + index * size, 0, width, size);
    }
    chunk lanes;
    chunk spare;
    for (size_t done = 0; done < job->run; done += CHUNK) {
        size_t count = at_most(job->run - done, CHUNK);
        strip from = strip_from((strip){data, job->in_type, 1}, done);
        const void *terms =
            load_terms(pass, &spare, from, pass->centres != NULL ? &centre : NULL, count);
        gather_into(pass, &lanes, terms, count, done == 0);
    }
    if (sums_floats) {
        results->float32[index] = job->simd->sum(lanes.float32, width);
        return;
    }
    while (width > 1) {
        size_t half = width / 2;
        width -= half;
        gather_into(pass, &lanes, lanes.any_type + width * size, half, false);
    }
    memcpy(results->any_type + index * size, &lanes, size);
}

static void close_group(const chunk_pass *pass)
{
    if (pass->steps_taken > GROUP) {
        gather_into(pass, pass->total, pass->group, pass->count, false);
    }
}

static void step_across(const void *user, const walk_span *span)
{
    chunk_pass *pass = (struct chunk_pass *)user;
    const reduce_job *job = pass->job;
    chunk spare;
    for (size_t i = 0; i < span->count; i++) {
        strip from = {span_at(span, 0, i, job->in_type), job->in_type, pass->step};
        const void *terms = &spare;
        if (job->run == 1) {
            terms = load_terms(pass, &spare, from, pass->centres, pass->count);
        } else {
            for (size_t result = 0; result < pass->count; result++) {
                fold_run(pass, strip_from(from, result).data, &spare, result);
            }
        }
        bool opens_group = pass->steps_taken % GROUP == 0;
        if (opens_group) {
            close_group(pass);
        }
        gather_into(pass, pass->steps_taken < GROUP ? pass->total : pass->group, terms, pass->count,
                    opens_group);
        pass->steps_taken++;
    }
}

static void fill_chunk(chunk *out, weft_type type, double value, size_t count)
{
    scalar element = scalar_of(type, value);
    copy_elements(out, 1, &element, 0, count, element_size(type));
}

/* Combines the elements of `count` results, whose first elements are `from`. */
static void combine_all(const reduce_job *job, const reducer *reduction, strip from, size_t count,
                        const chunk *centres, chunk *total)
{
    chunk group;
    chunk_pass pass = {job, reduction, from.step, count, centres, 0, total, &group};
    tensor_walk across;
    walk_at(&across, &job->across, from.data, NULL);
    walk_serial(&across, step_across, &pass);
    close_group(&pass);
}

/* The maximum of each result's elements, or 0 where subtracting it would make NaN of infinity. */
static void find_centres(const reduce_job *job, strip from, size_t count, chunk *centres)
{
    static const reducer maximum = {.combine = OP_MAX};
    combine_all(job, &maximum, from, count, NULL, centres);
    for (size_t i = 0; i < count; i++) {
        if (job->type == WEFT_FLOAT32 && !isfinite(centres->float32[i])) {
            centres->float32[i] = 0;
        } else if (job->type == WEFT_FLOAT64 && !isfinite(centres->float64[i])) {
            centres->float64[i] = 0;
        }
    }
}

static void reduce_chunk(const reduce_job *job, strip to, strip from, size_t count)
{
    const reducer *reduction = job->reduction;
    chunk total;
    chunk operand;
    if (reduction->centres) {
        find_centres(job, from, count, &operand);
    }
    combine_all(job, reduction, from, count, reduction->centres ? &operand : NULL, &total);
    if (reduction->after != OP_COPY) {
        apply(job, reduction->after, &total, &total, NULL, count);
    }
    if (reduction->centres) {
        apply(job, OP_ADD, &total, &total, &operand, count);
    }
    if (reduction->averages) {
        fill_chunk(&operand, job->type, (double)(job->run * job->across.count), count);
        apply(job, OP_DIV, &total, &total, &operand, count);
    }
    convert_elements(to, (strip){&total, job->type, 1}, count);
}

static void reduce_span(const void *user, const walk_span *span)
{
    const reduce_job *job = user;
    const strip to = {span->data[0], job->in_type, 1};
    const strip from = {span->data[1], job->in_type, span->steps[1]};
    for (size_t done = 0; done < span->count; done += CHUNK) {
        reduce_chunk(job, strip_from(to, done), strip_from(from, done),
                     at_most(span->count - done, CHUNK));
    }
}

static weft_status run_reduce(weft_call *call)
{
    const reduce_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    if (in->count == 0) {
        scalar value = scalar_of(out->type, result_of_nothing(state->reduction, out->type));
        fill_tensor(call, out, &value);
        return WEFT_OK;
    }

    uint32_t mask;
    TRY(reduced_axes(call, &mask));
    int32_t end = in->rank;
    while (end > 0 && (mask >> (end - 1) & 1) != 0) {
        end--;
    }
    end = count_between(in, end, in->rank) < SHORTEST_RUN ? in->rank : end;

    reduce_job job;
    job.reduction = state->reduction;
    job.simd = simd_of(call->instance);
    job.in_type = in->type;
    job.type = state->type;
    job.run = count_between(in, end, in->rank);
    tensor_walk kept;
    walk_start(&kept);
    walk_set(&kept, 0, out);
    walk_set(&kept, 1, in);
    walk_start(&job.across);
    walk_set(&job.across, 0, in);
    for (int32_t axis = 0; axis < end; axis++) {
        size_t size = (size_t)in->dims[axis];
        if ((mask >> axis & 1) != 0) {
            walk_add(&job.across, (walk_axis){size, {in->strides[axis]}});
        } else {
            ptrdiff_t out_stride = (ptrdiff_t)(out->count / (kept.count * size));
            walk_add(&kept, (walk_axis){size, {out_stride, in->strides[axis]}});
        }
    }
    walk_parallel(call, &kept, job.run * job.across.count, reduce_span, &job);
    return WEFT_OK;
}

weft_status register_reduce(weft_registry *registry)
{
    weft_kernel kernels[REDUCE_OPERATORS];
    list_reductions(kernels, &(weft_kernel){.reshape = reshape_reduce, .run = run_reduce});
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
