/* LayerNormalization and RMSNormalization, over all axes from `axis` on. */
#include <math.h>

#include "providers/common/norms.h"
#include "providers/common/products.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    COST = 24, /* of an element, in multiplications */
    TASK_ELEMENTS = 12288
};

typedef struct layer_norm_plan {
    const weft_call *call;
    size_t rows;
    size_t length;
    size_t task_rows;
    matrix scale;
    matrix bias;
} layer_norm_plan;

/* A scale or bias with a row for each of the input's. Takes what memory it needs from `*spare`. */
static matrix factor_rows(const layer_norm_plan *plan, const weft_tensor *factor, void **spare)
{
    if (factor == NULL) {
        return (matrix){0};
    }
    if (plan->length == 0 || is_one_row(plan->call, factor)) {
        return dense_matrix(factor->data, factor->type, 0);
    }
    weft_tensor expanded = *plan->call->outputs[0];
    expanded.data = *spare;
    *spare = element_at(*spare, (ptrdiff_t)expanded.count, expanded.type);
    copy_tensor(plan->call, &expanded, factor);
    return dense_matrix(expanded.data, expanded.type, plan->length);
}

double_moments moments_of_doubles(const double *in, size_t count, float epsilon)
{
    double total = 0.0;
    for (size_t i = 0; i < count; i++) {
        total += in[i];
    }
    const double mean = total / (double)count;
    double squares = 0.0;
    for (size_t i = 0; i < count; i++) {
        squares += (in[i] - mean) * (in[i] - mean);
    }
    return (double_moments){mean, 1.0 / sqrt(squares / (double)count + epsilon)};
}

static simd_moments layer_norm_of_doubles(double *out, const double *in, const double *scale,
                                          const double *bias, size_t count, float epsilon)
{
    const double_moments moments = moments_of_doubles(in, count, epsilon);
    const double mean = moments.mean;
    const double inverse = moments.inverse_deviation;
    for (size_t i = 0; i < count; i++) {
        out[i] = (in[i] - mean) * inverse * scale[i] + (bias == NULL ? 0.0 : bias[i]);
    }
    return (simd_moments){(float)mean, (float)inverse};
}

static void rms_norm_of_doubles(double *out, const double *in, const double *scale, size_t count,
                                float epsilon)
{
    double squares = 0.0;
    for (size_t i = 0; i < count; i++) {
        squares += in[i] * in[i];
    }
    const double inverse = 1.0 / sqrt(squares / (double)count + epsilon);
    for (size_t i = 0; i < count; i++) {
        out[i] = in[i] * inverse * scale[i];
    }
}

static simd_moments normalize_row(const weft_call *call, void *out, const void *in,
                                  const void *scale, const void *bias, size_t length)
{
    const simd_table *simd = ((const cpu_instance *)call->instance)->simd;
    const layer_norm_state *state = call->state;
    if (call->inputs[0]->type == WEFT_FLOAT32) {
        simd_layer_norm_fn *norm = state->centres ? simd->layer_norm : simd->rms_norm;
        return norm(out, in, scale, bias, length, state->epsilon);
    }
    if (state->centres) {
        return layer_norm_of_doubles(out, in, scale, bias, length, state->epsilon);
    }
    rms_norm_of_doubles(out, in, scale, length, state->epsilon);
    return (simd_moments){0};
}

static void store_moment(const weft_call *call, size_t output, size_t row, float value)
{
    const weft_tensor *moments = output < call->output_count ? call->outputs[output] : NULL;
    if (moments != NULL) {
        strip to = {element_at(moments->data, (ptrdiff_t)row, moments->type), moments->type, 1};
        convert_elements(to, (strip){&value, WEFT_FLOAT32, 1}, 1);
    }
}

static void normalize_rows(void *user, size_t index, size_t worker)
{
    (void)worker;
    const layer_norm_plan *plan = user;
    const weft_call *call = plan->call;
    const weft_type type = call->inputs[0]->type;
    const matrix inputs = dense_matrix(call->inputs[0]->data, type, plan->length);
    const matrix outputs = dense_matrix(call->outputs[0]->data, type, plan->length);
    const size_t end = at_most((index + 1) * plan->task_rows, plan->rows);

    float_mode mode = denormals_flush();
    for (size_t row = index * plan->task_rows; row < end; row++) {
        void *out = matrix_at(outputs, row, 0);
        const void *in = matrix_at(inputs, row, 0);
        const void *scale = matrix_at(plan->scale, row, 0);
        const void *bias = matrix_from(plan->bias, row, 0).data;
        const simd_moments moments = normalize_row(call, out, in, scale, bias, plan->length);
        store_moment(call, 1, row, moments.mean);
        store_moment(call, 2, row, moments.inverse_deviation);
    }
    denormals_restore(mode);
}

/* Each element is a row of its own, whose norm meets the whole of the scale and the bias. */
static void stretch_rows(const weft_call *call)
{
    const weft_type type = call->inputs[0]->type;
    const size_t width = call->inputs[1]->count;
    const matrix in = dense_matrix(call->inputs[0]->data, type, 1);
    const matrix scale = dense_matrix(call->inputs[1]->data, type, 1);
    const matrix bias = dense_matrix(bias_of(call) != NULL ? bias_of(call)->data : NULL, type, 1);
    const matrix out = dense_matrix(call->outputs[0]->data, type, 1);
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        normalize_row(call, matrix_at(out, i, 0), matrix_at(in, i / width, 0),
                      matrix_at(scale, i % width, 0), matrix_from(bias, i % width, 0).data, 1);
    }
}

static weft_status run_layer_norm(weft_call *call)
{
    if (scale_stretches(call)) {
        stretch_rows(call);
        return WEFT_OK;
    }
    const weft_tensor *in = call->inputs[0];
    layer_norm_plan plan = {
        .call = call,
        .rows = count_between(in, 0, first_normalized_axis(call)),
        .length = count_between(in, first_normalized_axis(call), in->rank),
    };
    plan.task_rows = TASK_ELEMENTS / (plan.length + 1) + 1;
    void *spare = call->scratch;
    plan.scale = factor_rows(&plan, call->inputs[1], &spare);
    plan.bias = factor_rows(&plan, bias_of(call), &spare);
    run_tasks(call, threads_for_cost(call, (double)in->count * COST),
              parts_of(plan.rows, plan.task_rows), normalize_rows, &plan);
    return WEFT_OK;
}

#define NORM(name, inputs, outputs)                                                                \
    LAYER_NORM_NODE(name, inputs, outputs), .supports = supports_linear, .run = run_layer_norm

weft_status register_layer_norm(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {NORM("LayerNormalization", 3, 3)},
        {NORM("RMSNormalization", 2, 1)},
        {NORM("LayerNormalization", 3, 1), .domain = "weft", .last_opset = 1},
        {NORM("RMSNormalization", 2, 1), .domain = "weft", .last_opset = 1},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
