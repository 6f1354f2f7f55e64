#include "providers/cpu-blas/ops/elementwise.h"

#include "providers/cpu-blas/ops/convert.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/ops.h"

elementwise elementwise_of(const formula_rows *formula, weft_type type)
{
    return (elementwise){
        .compute = formula_row(formula, type),
        .types = {type, type, type, type},
        .takes_repeats = formula->float32_repeats && type == WEFT_FLOAT32,
        .costly = formula->costly,
    };
}

const formula_rows *rows_of(operation does)
{
    static const formula_rows *const *const families[] = {arithmetic_formulas, unary_formulas,
                                                          activation_formulas, logic_formulas};
    const formula_rows *found = NULL;
    for (size_t i = 0; found == NULL && i < COUNT_OF(families); i++) {
        found = families[i][does];
    }
    return found;
}

elementwise elementwise_for(const node_formula *formula)
{
    elementwise plan = elementwise_of(rows_of(formula->does), formula->type);
    plan.alpha = formula->alpha;
    plan.beta = formula->beta;
    return plan;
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

weft_status run_elementwise(weft_call *call)
{
    const weft_tensor *tensors[1 + ROW_INPUTS] = {call->outputs[0]};
    for (size_t i = 0; i < call->input_count; i++) {
        tensors[1 + i] = call->inputs[i];
    }
    elementwise_apply(call, call->state, tensors, 1 + call->input_count);
    return WEFT_OK;
}

static weft_status run_variadic(weft_call *call)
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

static weft_status run_mean(weft_call *call)
{
    TRY(run_variadic(call));
    const weft_tensor *out = call->outputs[0];
    double count = (double)call->input_count;
    const weft_tensor divisor = {.type = WEFT_FLOAT64, .data = &count, .count = 1};
    const elementwise divide = elementwise_of(&formula_div, wide_type(out->type));
    elementwise_apply(call, &divide, (const weft_tensor *[]){out, out, &divisor}, 3);
    return WEFT_OK;
}

static weft_status prepare_elementwise(weft_setup *setup)
{
    node_formula formula;
    read_formula(setup->node, &formula);
    elementwise plan = host->input_type(setup->node, 0) == WEFT_STRING ? string_equality()
                                                                       : elementwise_for(&formula);
    if (host->output_type(setup->node, 0) == WEFT_BOOL) {
        plan.types[0] = WEFT_BOOL;
    }
    return keep_state(setup, &plan, sizeof plan);
}

static weft_status prepare_where(weft_setup *setup)
{
    const elementwise plan = choice_between(host->output_type(setup->node, 0));
    return keep_state(setup, &plan, sizeof plan);
}

weft_status register_elementwise(weft_registry *registry)
{
    weft_kernel kernels[1 + ELEMENTWISE_OPERATORS] = {
        {WHERE_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS,
         .in_place_inputs = WEFT_INPUT(1) | WEFT_INPUT(2), .prepare = prepare_where,
         .run = run_elementwise},
    };
    list_elementwise(kernels + 1, &(elementwise_code){prepare_elementwise, run_elementwise,
                                                      run_variadic, run_mean});
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
