/* Softmax and LogSoftmax. */
#include <math.h>

#include "providers/common/norms.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    COST = 40,             /* of an element, in multiplications */
    TASK_ELEMENTS = 16384, /* of contiguous lines */
    GATHERED_LINES = 16    /* strided lines that are made contiguous together */
};

/* The input as [outer, length, inner]. */
typedef struct softmax_plan {
    const weft_call *call;
    size_t outer;
    size_t length;
    size_t inner;
    size_t task_lines;
} softmax_plan;

static softmax_plan plan_softmax(const weft_call *call)
{
    const softmax_lines lines = lines_of_softmax(call);
    return (softmax_plan){call, lines.outer, lines.length, lines.inner, 0};
}

static weft_status reshape_softmax(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    TRY(shape_softmax(call));
    softmax_plan plan = plan_softmax(call);
    if (plan.inner == 1 || in->count == 0) {
        return WEFT_OK;
    }
    size_t lines = at_most(plan.inner, GATHERED_LINES);
    return request_scratch(call, call->threads, lines * plan.length * element_size(in->type));
}

static void softmax_of_doubles(double *out, const double *in, size_t count, bool takes_log)
{
    double most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        most = fmax(most, in[i]);
    }
    double total = 0.0;
    for (size_t i = 0; i < count; i++) {
        total += exp(in[i] - most);
    }
    const double log_total = log(total);
    for (size_t i = 0; i < count; i++) {
        out[i] = takes_log ? in[i] - most - log_total : exp(in[i] - most) / total;
    }
}

static void softmax_rows(const softmax_plan *plan, matrix out, matrix in, size_t rows)
{
    const softmax_state *state = plan->call->state;
    const simd_table *simd = ((const cpu_instance *)plan->call->instance)->simd;
    simd_softmax_fn *of_floats = state->takes_log ? simd->log_softmax : simd->softmax;
    float_mode mode = denormals_flush();
    for (size_t row = 0; row < rows; row++) {
        void *to = matrix_at(out, row, 0);
        const void *from = matrix_at(in, row, 0);
        if (in.type == WEFT_FLOAT32) {
            of_floats(to, from, plan->length);
        } else {
            softmax_of_doubles(to, from, plan->length, state->takes_log);
        }
    }
    denormals_restore(mode);
}

static void contiguous_task(void *user, size_t index, size_t worker)
{
    (void)worker;
    const softmax_plan *plan = user;
    const weft_tensor *in = plan->call->inputs[0];
    size_t first = index * plan->task_lines;
    matrix from = dense_matrix(in->data, in->type, plan->length);
    matrix to = dense_matrix(plan->call->outputs[0]->data, in->type, plan->length);
    softmax_rows(plan, matrix_from(to, first, 0), matrix_from(from, first, 0),
                 at_most(plan->outer - first, plan->task_lines));
}

static void strided_task(void *user, size_t index, size_t worker)
{
    const softmax_plan *plan = user;
    const weft_call *call = plan->call;
    const simd_table *simd = ((const cpu_instance *)call->instance)->simd;
    const weft_type type = call->inputs[0]->type;
    size_t tasks_across = parts_of(plan->inner, plan->task_lines);
    size_t row = index / tasks_across * plan->length;
    size_t column = index % tasks_across * plan->task_lines;
    size_t count = at_most(plan->inner - column, plan->task_lines);

    matrix from = matrix_from(dense_matrix(call->inputs[0]->data, type, plan->inner), row, column);
    matrix to = matrix_from(dense_matrix(call->outputs[0]->data, type, plan->inner), row, column);
    matrix lines =
        matrix_from(dense_matrix(call->scratch, type, plan->length), worker * plan->task_lines, 0);
    copy_matrix(simd, lines, transposed(from), count, plan->length);
    softmax_rows(plan, lines, lines, count);
    copy_matrix(simd, to, transposed(lines), plan->length, count);
}

static weft_status run_softmax(weft_call *call)
{
    softmax_plan plan = plan_softmax(call);
    size_t threads = threads_for_cost(call, (double)call->inputs[0]->count * COST);
    if (plan.inner == 1) {
        plan.task_lines = parts_of(TASK_ELEMENTS, plan.length);
        run_tasks(call, threads, parts_of(plan.outer, plan.task_lines), contiguous_task, &plan);
    } else {
        plan.task_lines = at_most(plan.inner, GATHERED_LINES);
        size_t tasks = plan.outer * parts_of(plan.inner, plan.task_lines);
        run_tasks(call, threads, tasks, strided_task, &plan);
    }
    return WEFT_OK;
}

#define SOFTMAX(name)                                                                              \
    SOFTMAX_NODE(name), .supports = supports_linear, .reshape = reshape_softmax, .run = run_softmax

weft_status register_softmax(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {SOFTMAX("Softmax")},
        {SOFTMAX("LogSoftmax")},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
