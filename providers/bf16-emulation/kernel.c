/* The wrapper: rounds a node's inputs, calls the next kernel, and rounds its outputs. */
#include <string.h>

#include "providers/bf16-emulation/round.h"

#define SCRATCH_ALIGNMENT 64

typedef enum input_rounding {
    AS_IT_COMES, /* no float32, a shape, or rounded already */
    ROUND,
    ROUND_AS_CONSTANT
} input_rounding;

typedef struct wrapped_node {
    const weft_next *next;
    bool makes_constants;
    bool copies_inputs;
    size_t input_count; /* that the next kernel may read */
    input_rounding inputs[];
} wrapped_node;

static bool is_operator(const weft_node *node, const char *op)
{
    return strcmp(host->node_op(node), op) == 0;
}

static bool is_recurrent(const weft_node *node)
{
    return is_operator(node, "RNN") || is_operator(node, "GRU") || is_operator(node, "LSTM") ||
           is_operator(node, "DynamicQuantizeLSTM");
}

static bool has_float32(const weft_node *node)
{
    bool found = false;
    for (size_t i = 0; i < host->input_count(node); i++) {
        found |= host->input_type(node, i) == WEFT_FLOAT32;
    }
    for (size_t i = 0; i < host->output_count(node); i++) {
        found |= host->output_type(node, i) == WEFT_FLOAT32;
    }
    return found;
}

static const char *supports(const weft_setup *setup)
{
    if (strcmp(host->node_domain(setup->node), "weft") == 0) {
        return "it is no node of the model";
    }
    if (!has_float32(setup->node)) {
        return "it has no float32 values";
    }
    return is_kept(setup->instance, setup->node) ? "it is kept in float32" : NULL;
}

/* ---- Preparing ---- */

static weft_status prepare_input(weft_node *node, size_t index, input_rounding *rounding)
{
    const uint32_t bit = WEFT_INPUT(index);
    if (host->input_type(node, index) != WEFT_FLOAT32 ||
        (host->next_kernel(node)->shape_inputs & bit) != 0) {
        return WEFT_OK;
    }
    if (host->constant(node, index) != NULL) {
        return host->change_constant(node, index, round_constant, WEFT_BFLOAT16);
    }
    const weft_origin origin = host->input_origin(node, index);
    if (origin != WEFT_FROM_THIS_PROVIDER) {
        *rounding = origin == WEFT_FROM_CONSTANT ? ROUND_AS_CONSTANT : ROUND;
    }
    return WEFT_OK;
}

static weft_status prepare(weft_setup *setup)
{
    const emulation *options = setup->instance;
    weft_node *node = setup->node;
    const size_t given = host->input_count(node);
    const size_t most = host->next_kernel(node)->max_inputs;
    const size_t count = most > given ? most : given;
    wrapped_node *state =
        host->node_memory(node, 1, sizeof *state + count * sizeof(input_rounding));
    if (state == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    setup->state = state;
    state->makes_constants = is_operator(node, "ConstantOfShape");
    state->input_count = count;
    for (size_t i = 0; i < given; i++) {
        TRY(prepare_input(node, i, &state->inputs[i]));
        state->copies_inputs |= state->inputs[i] != AS_IT_COMES;
    }
    if (is_recurrent(node)) {
        TRY(host->add_attribute(node, "state_rounding", rounding_names[options->rounding]));
    }
    return host->prepare_next(node, &state->next);
}

/* ---- Running. The scratch holds the list of inputs, then each copied tensor and its elements ----
 */

static size_t aligned(size_t bytes)
{
    return (bytes + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
}

static size_t list_bytes(const wrapped_node *state)
{
    return aligned(state->input_count * sizeof(weft_tensor *));
}

static size_t copy_bytes(const weft_tensor *input)
{
    return aligned(input->size) + aligned(distinct_count(input) * sizeof(float));
}

static weft_status reshape(weft_call *call)
{
    const wrapped_node *state = call->state;
    TRY(host->reshape_next(call, state->next));
    if (!state->copies_inputs) {
        return WEFT_OK;
    }
    size_t *total = &call->scratch_size;
    bool overflows = __builtin_add_overflow(*total, list_bytes(state), total);
    for (size_t i = 0; i < call->input_count; i++) {
        if (state->inputs[i] != AS_IT_COMES) {
            overflows |= __builtin_add_overflow(*total, copy_bytes(call->inputs[i]), total);
        }
    }
    return overflows ? host->fail(WEFT_ERROR_MEMORY, "the inputs are too large to copy") : WEFT_OK;
}

static weft_status run_on_copies(weft_call *call)
{
    const wrapped_node *state = call->state;
    const weft_tensor **inputs = call->scratch;
    size_t used = list_bytes(state);
    for (size_t i = 0; i < state->input_count; i++) {
        inputs[i] = call->inputs[i];
        if (state->inputs[i] != AS_IT_COMES) {
            char *place = (char *)call->scratch + used;
            weft_tensor *copy = memcpy(place, inputs[i], inputs[i]->size);
            used += copy_bytes(copy);
            round_copy(call, copy, (float *)(place + aligned(copy->size)),
                       state->inputs[i] == ROUND_AS_CONSTANT);
            inputs[i] = copy;
        }
    }
    return host->run_next(call, state->next, inputs, used);
}

static weft_status run(weft_call *call)
{
    const wrapped_node *state = call->state;
    TRY(state->copies_inputs ? run_on_copies(call)
                             : host->run_next(call, state->next, call->inputs, 0));
    for (size_t i = 0; i < call->output_count; i++) {
        weft_tensor *output = call->outputs[i];
        if (output != NULL && output->type == WEFT_FLOAT32 && output->data != NULL) {
            round_dense(call, output, state->makes_constants);
        }
    }
    return WEFT_OK;
}

const weft_kernel emulating_kernel = {
    .size = sizeof(weft_kernel),
    .supports = supports,
    .prepare = prepare,
    .reshape = reshape,
    .run = run,
};
