/*
 * The Reduce operators, as one driver over the elementwise row functions.
 *
 * The reduced axes at the end of the shape form contiguous runs, each folded to one value. The
 * other reduced axes are stepped through in order, for a chunk of results at a time. The order of
 * operations thus depends on the reduced axes alone, never on the kept ones or on the threads.
 */
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"
#include "providers/cpu-blas/ops/row.h"

enum {
    SHORTEST_RUN = 16, /* shorter ones are quicker to step through */
    GROUP = 256,       /* steps that are combined apart, so that long sums round less */
    SUM_BLOCK = 8192,  /* the same for the floats of a run */
};

/* result = after(combine over all x of before(x)) */
typedef struct reducer {
    const char *name;
    const formula_rows *before;
    const formula_rows *combine;
    const formula_rows *after;
    double identity; /* what no elements combine to */
    bool averages;
    bool centres; /* works on x less the maximum, so that exp() cannot overflow */
} reducer;

static const reducer maximum = {"ReduceMax", .combine = &formula_max, .identity = -INFINITY};

static const reducer others[] = {
    {"ReduceMin", .combine = &formula_min, .identity = INFINITY},
    {"ReduceSum", .combine = &formula_add},
    {"ReduceProd", .combine = &formula_mul, .identity = 1},
    {"ReduceMean", .combine = &formula_add, .averages = true},
    {"ReduceSumSquare", &formula_square, .combine = &formula_add},
    {"ReduceL1", &formula_abs, .combine = &formula_add},
    {"ReduceL2", &formula_square, &formula_add, .after = &formula_sqrt},
    {"ReduceLogSum", .combine = &formula_add, .after = &formula_log},
    {"ReduceLogSumExp", &formula_exp, &formula_add, &formula_log, .centres = true},
};

typedef struct reduce_state {
    weft_type type; /* that the arithmetic is in */
    bool keep_dims;
    bool empty_means_none;
    size_t axis_count; /* of the attribute */
    int64_t axes[WEFT_MAX_RANK];
} reduce_state;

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

static void apply(const reduce_job *job, const formula_rows *formula, void *out, const void *x,
                  const void *y, size_t count)
{
    formula_row(formula, job->type)(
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
        apply(pass->job, &formula_sub, spare, terms, centres, count);
        terms = spare;
    }
    if (pass->reduction->before != NULL) {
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
    const bool sums_floats = job->type == WEFT_FLOAT32 && pass->reduction->combine == &formula_add;
    if (sums_floats && job->in_type == WEFT_FLOAT32 && pass->reduction->before == NULL) {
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
    if (reduction->after != NULL) {
        apply(job, reduction->after, &total, &total, NULL, count);
    }
    if (reduction->centres) {
        apply(job, &formula_add, &total, &total, &operand, count);
    }
    if (reduction->averages) {
        fill_chunk(&operand, job->type, (double)(job->run * job->across.count), count);
        apply(job, &formula_div, &total, &total, &operand, count);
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

/* A bit for each axis to reduce. */
static weft_status reduced_axes(const weft_call *call, uint32_t *mask)
{
    const reduce_state *state = call->state;
    const weft_tensor *input = call->inputs[1];
    const int32_t rank = call->inputs[0]->rank;
    size_t count = input != NULL ? input->count : state->axis_count;
    *mask = count == 0 && !state->empty_means_none ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        int64_t axis = input != NULL ? integer_at(input, i) : state->axes[i];
        TRY(check_axis(axis, rank));
        *mask |= 1u << from_front(axis, rank);
    }
    return WEFT_OK;
}

static weft_status reshape_reduce(weft_call *call)
{
    const reduce_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    weft_tensor *out = call->outputs[0];
    uint32_t mask;
    TRY(reduced_axes(call, &mask));
    out->rank = 0;
    for (int32_t axis = 0; axis < in->rank; axis++) {
        if ((mask >> axis & 1) == 0) {
            out->dims[out->rank++] = in->dims[axis];
        } else if (state->keep_dims) {
            out->dims[out->rank++] = 1;
        }
    }
    return WEFT_OK;
}

static double result_of_nothing(const reducer *reduction, weft_type type)
{
    if (reduction->averages) {
        return NAN;
    }
    if (type == WEFT_BOOL) {
        return reduction->identity > 0;
    }
    return reduction->after == &formula_log ? -INFINITY : reduction->identity;
}

static weft_status run_reduce(weft_call *call)
{
    const reduce_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    if (in->count == 0) {
        scalar value = scalar_of(out->type, result_of_nothing(call->data, out->type));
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
    job.reduction = call->data;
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

static const char *supports_reduce(const weft_setup *setup)
{
    const reducer *reduction = setup->data;
    size_t axis_count;
    host->attribute_ints(setup->node, "axes", &axis_count);
    if (axis_count > WEFT_MAX_RANK) {
        return host->reason("it names %zu axes, but the limit is %d", axis_count, WEFT_MAX_RANK);
    }
    return check_types(setup, reduction->combine->boolean != NULL ? "Ri>R" : "Ni>N");
}

static weft_status prepare_reduce(weft_setup *setup)
{
    const reducer *reduction = setup->data;
    const weft_node *node = setup->node;
    reduce_state state = {
        .type = wide_type(host->input_type(node, 0)),
        .keep_dims = host->attribute_int(node, "keepdims", 1) != 0,
        .empty_means_none = host->attribute_int(node, "noop_with_empty_axes", 0) != 0,
    };
    if (reduction->after != NULL && !is_floating(state.type)) {
        state.type = WEFT_FLOAT64;
    }
    const int64_t *axes = host->attribute_ints(node, "axes", &state.axis_count);
    for (size_t i = 0; i < state.axis_count; i++) {
        state.axes[i] = axes[i];
    }
    return keep_state(setup, &state, sizeof state);
}

static weft_status add_reduction(weft_registry *registry, const reducer *reduction)
{
    const weft_kernel kernel = {
        .op = reduction->name,
        .required_inputs = 1,
        .max_inputs = 2,
        .max_outputs = 1,
        .shape_inputs = WEFT_INPUT(1),
        .data = reduction,
        .supports = supports_reduce,
        .prepare = prepare_reduce,
        .reshape = reshape_reduce,
        .run = run_reduce,
    };
    return add_kernels(registry, &kernel, 1);
}

weft_status register_reduce(weft_registry *registry)
{
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        TRY(add_reduction(registry, &others[i]));
    }
    return add_reduction(registry, &maximum);
}
