/* LayerNormalization and RMSNormalization, over all axes from `axis` on. */
#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/linear.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/simd/denormals.h"

enum {
    COST = 24, /* of an element, in multiplications */
    TASK_ELEMENTS = 12288
};

typedef struct layer_norm_state {
    int64_t axis;
    float epsilon;
    bool centres;     /* RMSNormalization takes the mean to be 0 */
    bool may_stretch; /* the core's nodes let a scale stretch a last axis of size 1 */
} layer_norm_state;

typedef struct layer_norm_plan {
    const weft_call *call;
    size_t rows;
    size_t length;
    size_t task_rows;
    matrix scale;
    matrix bias;
} layer_norm_plan;

static weft_status prepare_layer_norm(weft_setup *setup)
{
    const layer_norm_state state = {
        .axis = host->attribute_int(setup->node, "axis", -1),
        .epsilon = host->attribute_float(setup->node, "epsilon", 1e-5F),
        .centres = strcmp(host->node_op(setup->node), "LayerNormalization") == 0,
        .may_stretch = host->node_domain(setup->node)[0] != '\0',
    };
    return keep_state(setup, &state, sizeof(state));
}

static const weft_tensor *bias_of(const weft_call *call)
{
    return call->input_count > 2 ? call->inputs[2] : NULL;
}

static int32_t first_axis(const weft_call *call)
{
    return from_front(((const layer_norm_state *)call->state)->axis, call->inputs[0]->rank);
}

/* Whether a scale or bias is one row for all, as it nearly always is. Others are expanded first. */
static bool is_one_row(const weft_call *call, const weft_tensor *factor)
{
    const weft_tensor *in = call->inputs[0];
    const int32_t axes = in->rank - first_axis(call);
    size_t length = count_between(in, first_axis(call), in->rank);
    return factor->count == length &&
           count_between(factor, 0, factor->rank > axes ? factor->rank - axes : 0) == 1;
}

static weft_status check_factor(const weft_tensor *factor, const char *name, const weft_tensor *in)
{
    bool fits = factor->rank <= in->rank;
    for (int32_t back = 1; fits && back <= factor->rank; back++) {
        int64_t size = factor->dims[factor->rank - back];
        fits = size == 1 || size == in->dims[in->rank - back];
    }
    if (!fits) {
        return host->fail(WEFT_ERROR_ARGUMENT,
                          "%s is %s, which does not broadcast to the input, %s", name,
                          shown(factor).text, shown(in).text);
    }
    return WEFT_OK;
}

static bool stretches(const weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *scale = call->inputs[1];
    const weft_tensor *bias = bias_of(call);
    return ((const layer_norm_state *)call->state)->may_stretch && in->type == WEFT_FLOAT32 &&
           first_axis(call) == in->rank - 1 && in->dims[in->rank - 1] == 1 && scale->rank == 1 &&
           (bias == NULL || (bias->rank == 1 && bias->count == scale->count));
}

static weft_status reshape_layer_norm(weft_call *call)
{
    const layer_norm_state *state = call->state;
    const weft_tensor *in = call->inputs[0];
    if (call->outputs[0] == NULL) {
        return host->fail(WEFT_ERROR_MODEL, "the first output, Y, cannot be left out");
    }
    TRY(check_axis(state->axis, in->rank));
    if (stretches(call)) {
        return reshape_broadcast(call);
    }
    size_t expanded = 0;
    for (size_t i = 1; i < call->input_count && call->inputs[i] != NULL; i++) {
        TRY(check_factor(call->inputs[i], i == 1 ? "the scale" : "the bias", in));
        expanded += !is_one_row(call, call->inputs[i]);
    }
    copy_shape(call->outputs[0], in);
    for (size_t i = 1; i < call->output_count; i++) {
        weft_tensor *moment = call->outputs[i];
        for (int32_t axis = 0; moment != NULL && axis < in->rank; axis++) {
            moment->rank = in->rank;
            moment->dims[axis] = axis < first_axis(call) ? in->dims[axis] : 1;
        }
    }
    return request_scratch(call, expanded, in->count * element_size(in->type));
}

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

static simd_layer_norm_fn *norm_of_floats(const weft_call *call)
{
    const simd_table *simd = ((const cpu_instance *)call->instance)->simd;
    return ((const layer_norm_state *)call->state)->centres ? simd->layer_norm : simd->rms_norm;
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
    const layer_norm_state *state = call->state;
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
        simd_moments moments = {0};
        if (type == WEFT_FLOAT32) {
            moments = norm_of_floats(call)(out, in, scale, bias, plan->length, state->epsilon);
        } else if (state->centres) {
            moments = layer_norm_of_doubles(out, in, scale, bias, plan->length, state->epsilon);
        } else {
            rms_norm_of_doubles(out, in, scale, plan->length, state->epsilon);
        }
        store_moment(call, 1, row, moments.mean);
        store_moment(call, 2, row, moments.inverse_deviation);
    }
    denormals_restore(mode);
}

/* Each element is a row of its own, whose norm meets the whole of the scale and the bias. */
static void stretch_rows(const weft_call *call)
{
    const float epsilon = ((const layer_norm_state *)call->state)->epsilon;
    const float *in = call->inputs[0]->data;
    const float *scale = call->inputs[1]->data;
    const float *bias = bias_of(call) != NULL ? bias_of(call)->data : NULL;
    float *out = call->outputs[0]->data;
    for (size_t row = 0; row < call->inputs[0]->count; row++) {
        for (size_t i = 0; i < call->inputs[1]->count; i++) {
            norm_of_floats(call)(out++, in + row, scale + i, bias != NULL ? bias + i : NULL, 1,
                                 epsilon);
        }
    }
}

static weft_status run_layer_norm(weft_call *call)
{
    if (stretches(call)) {
        stretch_rows(call);
        return WEFT_OK;
    }
    const weft_tensor *in = call->inputs[0];
    layer_norm_plan plan = {
        .call = call,
        .rows = count_between(in, 0, first_axis(call)),
        .length = count_between(in, first_axis(call), in->rank),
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
    .op = (name), .required_inputs = 2, .max_inputs = (inputs), .max_outputs = (outputs),          \
    .in_place_inputs = WEFT_INPUT(0), .data = "F>Ff", .supports = supports_linear,                 \
    .prepare = prepare_layer_norm, .reshape = reshape_layer_norm, .run = run_layer_norm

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
