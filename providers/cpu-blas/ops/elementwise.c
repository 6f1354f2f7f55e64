#include "providers/cpu-blas/ops/elementwise.h"

#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"

elementwise elementwise_of(const formula_rows *formula, weft_type type)
{
    return (elementwise){
        .compute = formula_row(formula, type),
        .types = {type, type, type, type},
        .takes_repeats = formula->float32_repeats && type == WEFT_FLOAT32,
        .costly = formula->costly,
    };
}

typedef struct apply_job {
    const elementwise *plan;
    const weft_tensor *const *tensors;
    size_t inputs;
    const simd_table *simd;
} apply_job;

static row_args empty_row(const apply_job *job)
{
    return (row_args){.simd = job->simd, .alpha = job->plan->alpha, .beta = job->plan->beta};
}

/* For operands that the row function takes as they lie. */
static void direct_span(const void *user, const walk_span *span)
{
    const apply_job *job = user;
    row_args row = empty_row(job);
    row.out = span->data[0];
    row.count = span->count;
    for (size_t i = 0; i < ROW_INPUTS; i++) {
        row.in[i] = span->data[1 + i];
        row.repeats[i] = span->steps[1 + i] == 0;
    }
    job->plan->compute(&row);
}

/* For operands that must first be gathered, repeated or converted. */
static void chunked_span(const void *user, const walk_span *span)
{
    const apply_job *job = user;
    const elementwise *plan = job->plan;
    const strip result = {span->data[0], job->tensors[0]->type, span->steps[0]};
    chunk spares[1 + ROW_INPUTS];
    row_args row = empty_row(job);

    for (size_t done = 0; done < span->count; done += CHUNK) {
        row.count = at_most(span->count - done, CHUNK);
        for (size_t i = 1; i <= job->inputs; i++) {
            strip in = {span->data[i], job->tensors[i]->type, span->steps[i]};
            if (in.step == 0 && done > 0) {
                continue; /* still loaded */
            }
            row.repeats[i - 1] = in.step == 0 && plan->takes_repeats;
            row.in[i - 1] = load_chunk(&spares[i], plan->types[i], strip_from(in, done),
                                       row.repeats[i - 1] ? 1 : row.count);
        }
        strip out = strip_from(result, done);
        row.out =
            out.type == plan->types[0] && (out.step == 1 || row.count == 1) ? out.data : &spares[0];
        plan->compute(&row);
        if (row.out != out.data) {
            convert_elements(out, (strip){row.out, plan->types[0], 1}, row.count);
        }
    }
}

/* Shape arithmetic is mostly on one number at a time, which needs no walk. */
static void apply_to_one(const apply_job *job)
{
    row_args row = empty_row(job);
    row.out = job->tensors[0]->data;
    row.count = 1;
    for (size_t i = 0; i < job->inputs; i++) {
        row.in[i] = job->tensors[1 + i]->data;
    }
    job->plan->compute(&row);
}

void elementwise_apply(const weft_call *call, const elementwise *plan,
                       const weft_tensor *const *tensors, size_t count)
{
    const apply_job job = {plan, tensors, count - 1, simd_of(call->instance)};
    bool direct = true;
    for (size_t i = 0; i < count; i++) {
        direct &= tensors[i]->type == plan->types[i];
    }
    if (direct && tensors[0]->count == 1) {
        apply_to_one(&job);
        return;
    }

    tensor_walk walk;
    walk_tensors(&walk, tensors, count);
    walk_lengthen(&walk);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t step = walk_inner(&walk)->steps[i];
        direct &= step == 1 || (step == 0 && plan->takes_repeats);
    }
    walk_parallel(call, &walk, elementwise_cost(plan), direct ? direct_span : chunked_span, &job);
}

static weft_status run_elementwise(weft_call *call)
{
    const weft_tensor *tensors[1 + ROW_INPUTS] = {call->outputs[0]};
    for (size_t i = 0; i < call->input_count; i++) {
        tensors[1 + i] = call->inputs[i];
    }
    elementwise_apply(call, call->state, tensors, 1 + call->input_count);
    return WEFT_OK;
}

weft_status elementwise_fold(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    if (call->input_count == 1) {
        copy_tensor(call, out, call->inputs[0]);
    }
    for (size_t i = 1; i < call->input_count; i++) {
        const weft_tensor *tensors[] = {out, i == 1 ? call->inputs[0] : out, call->inputs[i]};
        elementwise_apply(call, call->state, tensors, COUNT_OF(tensors));
    }
    return WEFT_OK;
}

static float read_attribute(const weft_node *node, float_attribute attribute)
{
    return attribute.name != NULL ? host->attribute_float(node, attribute.name, attribute.fallback)
                                  : 0;
}

const char *elementwise_for_node(const elementwise_op *op, const weft_node *node, elementwise *plan)
{
    weft_type type = host->input_type(node, 0);
    *plan = elementwise_of(op->formula, wide_type(type));
    plan->types[0] = wide_type(host->output_type(node, 0));
    plan->alpha = read_attribute(node, op->alpha);
    plan->beta = read_attribute(node, op->beta);

    const char *reason = op->adapt != NULL ? op->adapt(node, plan) : NULL;
    if (reason == NULL && plan->compute == NULL) {
        return host->reason("%s is not defined for %s", op->name, host->type_name(type));
    }
    return reason;
}

static const char *supports_elementwise(const weft_setup *setup)
{
    const elementwise_op *op = setup->data;
    const char *reason = check_types(setup, op->signature);
    elementwise plan;
    return reason != NULL ? reason : elementwise_for_node(op, setup->node, &plan);
}

static weft_status prepare_elementwise(weft_setup *setup)
{
    elementwise plan;
    elementwise_for_node(setup->data, setup->node, &plan);
    return keep_state(setup, &plan, sizeof plan);
}

static weft_kernel kernel_of(const elementwise_op *op)
{
    uint32_t inputs = (uint32_t)strcspn(op->signature, ">");
    weft_kernel kernel = {
        .op = op->name,
        .first_opset = inputs == 2 ? 7 : 0, /* before that, attributes said how to broadcast */
        .required_inputs = inputs,
        .max_outputs = 1,
        .strided_inputs = WEFT_ALL_INPUTS,
        .data = op,
        .supports = supports_elementwise,
        .prepare = prepare_elementwise,
        .reshape = inputs > 1 || op->fold != NULL ? reshape_broadcast : NULL,
        .run = op->fold,
    };
    if (op->fold == NULL) {
        kernel.max_inputs = inputs;
        kernel.run = run_elementwise;
        for (uint32_t i = 0; i < inputs; i++) {
            bool same_type = op->signature[i] == op->signature[inputs + 1];
            kernel.in_place_inputs |= same_type ? WEFT_INPUT(i) : 0;
        }
    }
    return kernel;
}

weft_status add_elementwise_ops(weft_registry *registry, const elementwise_op *ops, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weft_kernel kernel = kernel_of(&ops[i]);
        TRY(add_kernels(registry, &kernel, 1));
    }
    return WEFT_OK;
}
