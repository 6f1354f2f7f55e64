/* The operators that become programs: the elementwise ones, Chain, Cast, Clip and batch norm. */
#include "providers/common/ops/elementwise.h"

#include "providers/common/ops/batch_norm.h"
#include "providers/common/ops/cast.h"
#include "providers/common/ops/clip.h"
#include "providers/cuda/ops/copy.h"
#include "providers/cuda/ops/ops.h"
#include "providers/cuda/ops/program.h"

static weft_status prepare_formula(weft_setup *setup)
{
    node_formula formula;
    read_formula(setup->node, &formula);
    return keep_state(setup, &formula, sizeof formula);
}

static weft_status run_formula(weft_call *call)
{
    const node_formula *formula = call->state;
    const weft_tensor *out = call->outputs[0];
    program work = program_for(out, formula->type);
    for (size_t i = 0; i < call->input_count; i++) {
        program_input(&work, call->inputs[i], out);
    }
    program_add(&work, *formula, 0, call->input_count > 1 ? 1 : NO_SOURCE);
    return launch_program(call->stream, &work);
}

/* Combines the inputs from left to right, as many a launch as fit, and ends with `last`. */
static weft_status fold_inputs(const weft_call *call, node_formula last)
{
    const node_formula *formula = call->state;
    const weft_tensor *out = call->outputs[0];
    const weft_tensor *so_far = call->inputs[0];
    size_t next = 1;
    do {
        program work = program_for(out, formula->type);
        work.rounding = out->type;
        uint8_t total = program_input(&work, so_far, out);
        while (next < call->input_count && work.input_count < PROGRAM_INPUTS) {
            const uint8_t input = program_input(&work, call->inputs[next++], out);
            total = program_add(&work, *formula, total, input);
        }
        if (next == call->input_count) {
            program_add(&work, last, total, FROM_ALPHA);
        }
        TRY(launch_program(call->stream, &work));
        so_far = out;
    } while (next < call->input_count);
    return WEFT_OK;
}

static weft_status run_variadic(weft_call *call)
{
    return fold_inputs(call, (node_formula){.does = OP_COPY});
}

static weft_status run_mean(weft_call *call)
{
    return fold_inputs(call, (node_formula){.does = OP_DIV, .alpha = (float)call->input_count});
}

/* ---- Chain ---- */

static const char *supports_chain(const weft_setup *setup)
{
    chain_graph graph;
    const char *reason = read_chain(setup->node, &graph);
    return reason == NULL && graph.input_count > PROGRAM_INPUTS ? "the chain has too many inputs"
                                                                : reason;
}

static weft_status prepare_chain(weft_setup *setup)
{
    chain_graph graph;
    read_chain(setup->node, &graph);
    return keep_state(setup, &graph, sizeof graph);
}

static uint8_t source_of(const chain_graph *graph, const chain_node *link, size_t side)
{
    if (side >= link->input_count) {
        return NO_SOURCE;
    }
    const size_t value = link->inputs[side];
    return (uint8_t)(value < graph->input_count ? value
                                                : FIRST_RESULT + value - graph->input_count);
}

static weft_status run_chain(weft_call *call)
{
    const chain_graph *graph = call->state;
    const weft_tensor *out = call->outputs[0];
    program work = program_for(out, wide_type(out->type));
    work.rounding = out->type;
    for (size_t i = 0; i < graph->input_count; i++) {
        program_input(&work, call->inputs[i], out);
    }
    for (size_t i = 0; i < graph->link_count; i++) {
        const chain_node *link = &graph->links[i];
        program_add(&work, link->formula, source_of(graph, link, 0), source_of(graph, link, 1));
    }
    return launch_program(call->stream, &work);
}

/* ---- Cast ---- */

static const char *supports_plain_cast(const weft_setup *setup)
{
    const char *reason = supports_cast(setup);
    if (reason != NULL || host->input_type(setup->node, 0) == host->output_type(setup->node, 0)) {
        return reason;
    }
    return check_types(setup, "rR>R");
}

static weft_status run_cast(weft_call *call)
{
    const weft_tensor *in = call->inputs[0];
    const weft_tensor *out = call->outputs[0];
    if (in->type == out->type) {
        return copy_view(call->stream, out, in);
    }
    program work = program_for(out, wide_type(in->type));
    program_add(&work, (node_formula){.does = OP_COPY}, program_input(&work, in, out), NO_SOURCE);
    return launch_program(call->stream, &work);
}

/* ---- Clip ---- */

static weft_status prepare_clip(weft_setup *setup)
{
    double bounds[2];
    read_clip_bounds(setup->node, bounds);
    const node_formula limits[] = {{.does = OP_MAX, .alpha = (float)bounds[0]},
                                   {.does = OP_MIN, .alpha = (float)bounds[1]}};
    return keep_state(setup, limits, sizeof limits);
}

static weft_status run_clip(weft_call *call)
{
    const node_formula *limits = call->state;
    const weft_tensor *out = call->outputs[0];
    program work = program_for(out, wide_type(out->type));
    uint8_t value = program_input(&work, call->inputs[0], out);
    for (size_t i = 0; i < 2; i++) {
        const weft_tensor *bound = call->inputs[1 + i];
        const uint8_t source = bound != NULL ? program_input(&work, bound, out) : FROM_ALPHA;
        value = program_add(&work, limits[i], value, source);
    }
    return launch_program(call->stream, &work);
}

/* ---- BatchNormalization ---- */

static weft_status run_batch_norm(weft_call *call)
{
    const batch_norm *state = call->state;
    const weft_tensor *out = call->outputs[0];
    if (out == NULL) {
        return WEFT_OK;
    }
    weft_tensor factors = channel_tensor(call);
    weft_tensor offsets = factors;
    factors.data = call->scratch;
    offsets.data = element_at(call->scratch, (ptrdiff_t)factors.count, factors.type);
    statistics_job job = {.epsilon = state->epsilon,
                          .type = factors.type,
                          .factors = factors.data,
                          .offsets = offsets.data};
    for (size_t i = 0; i < NORM_PARAMETERS; i++) {
        job.parameters[i] = call->inputs[1 + i]->data;
        job.parameter_types[i] = call->inputs[1 + i]->type;
    }
    TRY(launch_statistics(call->stream, factors.count, &job));

    program work = program_for(out, factors.type);
    uint8_t value = program_input(&work, call->inputs[0], out);
    value = program_add(&work, (node_formula){.does = OP_MUL}, value,
                        program_input(&work, &factors, out));
    program_add(&work, (node_formula){.does = OP_ADD}, value, program_input(&work, &offsets, out));
    return launch_program(call->stream, &work);
}

#define CASTS(inputs)                                                                              \
    .required_inputs = (inputs), .max_inputs = (inputs), .max_outputs = 1,                         \
    .strided_inputs = WEFT_ALL_INPUTS, .supports = supports_plain_cast, .run = run_cast

static const weft_kernel kernels[] = {
    {.op = "Cast", .first_opset = 6, CASTS(1)},
    {.op = "CastLike", CASTS(2)},
    {.domain = "weft", .op = "Dense", .last_opset = 1, CASTS(1)},
    {CHAIN_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS, .in_place_inputs = WEFT_ALL_INPUTS,
     .supports = supports_chain, .prepare = prepare_chain, .reshape = reshape_broadcast,
     .run = run_chain},
    {CLIP_OPERATOR, .strided_inputs = WEFT_ALL_INPUTS, .in_place_inputs = WEFT_INPUT(0),
     .prepare = prepare_clip, .run = run_clip},
    {BATCH_NORM_OPERATOR, .strided_inputs = WEFT_INPUT(0), .in_place_inputs = WEFT_INPUT(0),
     .run = run_batch_norm},
};

weft_status register_elementwise(weft_registry *registry)
{
    static weft_kernel formulas[ELEMENTWISE_OPERATORS];
    list_elementwise(formulas,
                     &(elementwise_code){prepare_formula, run_formula, run_variadic, run_mean});
    TRY(add_cuda_kernels(registry, formulas, COUNT_OF(formulas)));
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
