/* QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear. */
#include <math.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/product.h"
#include "providers/cpu-blas/quantized/operators.h"
#include "providers/cpu-blas/quantized/scaling.h"

enum {
    PIECE = 16384,    /* elements in a task */
    ELEMENT_COST = 12 /* in a product's multiplications */
};

typedef struct linear_state {
    int64_t axis;
    int64_t block_size;
    quantizing_rule rule;
} linear_state;

typedef struct conversion {
    scaling by;
    quantizing_rule rule;
    const weft_tensor *in;
    strip out;
} conversion;

static void quantize_piece(void *user, size_t index, size_t worker)
{
    const conversion *job = user;
    const size_t first = index * PIECE;
    (void)worker;
    quantize_elements(&job->by, job->rule, strip_from(job->out, first), job->in, first,
                      at_most(job->in->count - first, PIECE));
}

static void dequantize_piece(void *user, size_t index, size_t worker)
{
    const conversion *job = user;
    const number_array codes = numbers_of(job->in);
    const size_t first = index * PIECE;
    (void)worker;
    dequantize_elements(&job->by, strip_from(job->out, first), &codes, first,
                        at_most(job->in->count - first, PIECE));
}

static void run_pieces(const weft_call *call, weft_task_fn *task, conversion *job)
{
    const size_t threads = threads_for_cost(call, (double)job->in->count * ELEMENT_COST);
    run_tasks(call, threads, parts_of(job->in->count, PIECE), task, job);
}

/* ---- With given scales ---- */

static const char *check_codes(const weft_node *node, weft_type type, bool takes_int32)
{
    if (is_byte_code(type) || type == WEFT_INT16 || type == WEFT_UINT16 ||
        (is_small(type) && type != WEFT_FLOAT8_E8M0) || (takes_int32 && type == WEFT_INT32)) {
        return check_zero_point_type(node, 2, type);
    }
    return host->reason("%s is not a quantised type", host->type_name(type));
}

static weft_type precision_of(const weft_node *node)
{
    const weft_type scale = host->input_type(node, 1);
    const weft_type implied = scale == WEFT_INT32 ? WEFT_FLOAT64 : WEFT_FLOAT32;
    const int64_t asked = host->attribute_int(node, "precision", WEFT_UNDEFINED);
    if (asked == WEFT_UNDEFINED) {
        return is_floating(scale) ? scale : implied;
    }
    return asked > 0 && asked <= WEFT_INT2 ? (weft_type)asked : WEFT_UNDEFINED;
}

static const char *check_scale(const weft_node *node)
{
    const weft_type type = host->input_type(node, 1);
    if (wide_type(type) == WEFT_FLOAT32 || type == WEFT_INT32 || type == WEFT_FLOAT8_E8M0) {
        return NULL;
    }
    return host->reason("the scale is %s, but must be float32, float16, bfloat16, int32 or "
                        "float8e8m0",
                        host->type_name(type));
}

static const char *supports_quantize(const weft_setup *setup)
{
    const char *problem = check_types(setup, "nc>c");
    if (problem == NULL) {
        problem = check_scale(setup->node);
    }
    if (problem == NULL && !is_floating(precision_of(setup->node))) {
        problem = "precision must name a floating-point type";
    }
    return problem != NULL ? problem
                           : check_codes(setup->node, host->output_type(setup->node, 0), false);
}

static const char *supports_dequantize(const weft_setup *setup)
{
    const char *problem = check_types(setup, "c>f");
    if (problem == NULL) {
        problem = check_scale(setup->node);
    }
    return problem != NULL ? problem
                           : check_codes(setup->node, host->input_type(setup->node, 0), true);
}

static weft_status prepare_linear(weft_setup *setup)
{
    const weft_node *node = setup->node;
    const linear_state state = {
        .axis = host->attribute_int(node, "axis", 1),
        .block_size = host->attribute_int(node, "block_size", 0),
        .rule.precision = precision_of(node),
        .rule.rounding.saturates = host->attribute_int(node, "saturate", 1) != 0,
        .rule.rounding.saturates_fnuz_infinity = host->node_opset(node) >= 24,
    };
    return keep_state(setup, &state, sizeof state);
}

static weft_status scaling_of(const weft_call *call, scaling *found)
{
    const linear_state *state = call->state;
    TRY(find_scaling(found, simd_of(call), call->inputs[0], call->inputs[1], state->axis,
                     state->block_size));
    return add_zero_points(found, call->inputs[1], call->inputs[2]);
}

static weft_status run_linear(weft_call *call, weft_task_fn *task)
{
    conversion job = {
        .rule = ((const linear_state *)call->state)->rule,
        .in = call->inputs[0],
        .out = {call->outputs[0]->data, call->outputs[0]->type, 1},
    };
    TRY(scaling_of(call, &job.by));
    run_pieces(call, task, &job);
    return WEFT_OK;
}

static weft_status run_quantize(weft_call *call)
{
    return run_linear(call, quantize_piece);
}

static weft_status run_dequantize(weft_call *call)
{
    return run_linear(call, dequantize_piece);
}

/* ---- With the scale that fits ---- */

simd_coding quantize_dynamically(const weft_call *call, uint8_t *codes, const weft_tensor *in)
{
    const simd_table *simd = simd_of(call);
    simd_range range = {0, 0};
    simd->widen_range(&range, in->data, in->count);
    const float scale = range.most == range.least ? 1 : (range.most - range.least) / UINT8_MAX;
    const float zero_point = rintf(fminf(fmaxf(-range.least / scale, 0), UINT8_MAX));
    conversion job = {
        .by = {simd, .scales.fallback = scale, .zero_points.fallback = zero_point},
        .rule.precision = WEFT_FLOAT32,
        .in = in,
        .out = {NULL, WEFT_UINT8, 1},
    };
    job.out.data = codes;
    run_pieces(call, quantize_piece, &job);
    return (simd_coding){scale, (int32_t)zero_point, false};
}

static const char *supports_dynamic(const weft_setup *setup)
{
    const bool has_codes = host->output_type(setup->node, 0) != WEFT_UNDEFINED;
    return has_codes ? check_float32_input(setup->node) : "output 0 is missing";
}

static weft_status reshape_dynamic(weft_call *call)
{
    copy_shape(call->outputs[0], call->inputs[0]);
    for (size_t i = 1; i < call->output_count; i++) {
        if (call->outputs[i] != NULL) {
            call->outputs[i]->rank = 0;
        }
    }
    return WEFT_OK;
}

static weft_status run_dynamic(weft_call *call)
{
    const simd_coding coding = quantize_dynamically(call, call->outputs[0]->data, call->inputs[0]);
    if (call->outputs[1] != NULL) {
        *(float *)call->outputs[1]->data = coding.scale;
    }
    if (call->outputs[2] != NULL) {
        *(uint8_t *)call->outputs[2]->data = (uint8_t)coding.zero_point;
    }
    return WEFT_OK;
}

#define LINEAR                                                                                     \
    .first_opset = 10, .required_inputs = 2, .max_inputs = 3, .max_outputs = 1,                    \
    .prepare = prepare_linear

weft_status register_quantize_linear(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {.op = "QuantizeLinear", LINEAR, .supports = supports_quantize, .run = run_quantize},
        {.op = "DequantizeLinear", LINEAR, .supports = supports_dequantize, .run = run_dequantize},
        {.op = "DynamicQuantizeLinear",
         .first_opset = 11,
         .required_inputs = 1,
         .max_inputs = 1,
         .max_outputs = 3,
         .supports = supports_dynamic,
         .reshape = reshape_dynamic,
         .run = run_dynamic},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
