/*
 * RNN, GRU and LSTM. One product multiplies all frames by W, for both directions, and then each
 * frame is one launch, again for both. The lengths stay on the device, so all frames are stepped
 * through and the host never waits. A reverse direction starts each row when it reaches its end.
 */
#include <string.h>

#include "providers/common/stack.h"
#include "providers/cuda/linear/product.h"
#include "providers/cuda/ops/copy.h"
#include "providers/cuda/recurrent/move_kernels.h"
#include "providers/cuda/recurrent/step_kernels.h"

enum {
    CHUNK_BYTES = 32 << 20 /* of products with W: a longer input goes a chunk of frames at a time */
};

/* What the steps read in the wide type. W is not among them: cuBLAS takes it in any. */
static const size_t parameter_inputs[] = {INPUT_R, INPUT_B, INPUT_PEEPHOLES};

typedef struct layer_plan {
    const weft_call *call;
    const recurrent_form *form;
    weft_type type;
    weft_type wide;
    size_t frames;
    size_t batch;
    size_t hidden;
    size_t sums; /* of a row: the gates times the hidden size */
    size_t chunk_frames;

    scratch_cutter cutter;
    void *dense_x; /* if X is strided, so that all of its frames are the rows of one matrix */
    void *input_sums;
    void *state_sums;
    void *states[2]; /* the hidden state before an even step, and before an odd one */
    void *memory;
    void *staged; /* the result of a stage that is not the last */
    void *parameters[COUNT_OF(parameter_inputs)];
} layer_plan;

static weft_status prepare_recurrent(weft_setup *setup)
{
    recurrent_form form = {0};
    TRY(read_recurrent(setup->node, &form));
    return keep_state(setup, &form, sizeof(form));
}

/* ---- Memory ---- */

static const weft_tensor *input_or_null(const weft_call *call, size_t index)
{
    return index < call->input_count ? call->inputs[index] : NULL;
}

static layer_plan plan_layer(const weft_call *call, void *scratch)
{
    const recurrent_form *form = call->state;
    const weft_tensor *x = call->inputs[INPUT_X];
    layer_plan plan = {
        .call = call,
        .cutter.memory = scratch,
        .form = form,
        .type = x->type,
        .wide = wide_type(x->type),
        .frames = (size_t)x->dims[form->batch_first],
        .batch = (size_t)x->dims[!form->batch_first],
        .hidden = (size_t)call->inputs[INPUT_R]->dims[2],
        .sums = (size_t)call->inputs[INPUT_R]->dims[1],
    };
    const size_t size = element_size(plan.wide);
    const size_t sums_bytes =
        form->directions * plan.sums * size; /* for each row, as is the next */
    const size_t state_bytes = form->directions * plan.hidden * size;
    if (plan.batch == 0 || plan.hidden == 0) {
        return plan;
    }
    plan.chunk_frames = at_most(plan.frames, CHUNK_BYTES / sums_bytes / plan.batch + 1);
    plan.dense_x = cut_scratch(&plan.cutter, lies_densely(x) ? 0 : x->count, element_size(x->type));
    plan.input_sums = cut_scratch(&plan.cutter, plan.chunk_frames * plan.batch, sums_bytes);
    plan.state_sums =
        cut_scratch(&plan.cutter, plan.batch > MOST_FUSED_ROWS ? plan.batch : 0, sums_bytes);
    plan.states[0] = cut_scratch(&plan.cutter, plan.batch, state_bytes);
    plan.states[1] = cut_scratch(&plan.cutter, plan.batch, state_bytes);
    plan.memory = cut_scratch(&plan.cutter, plan.batch, state_bytes);
    plan.staged =
        cut_scratch(&plan.cutter, form->cell->stage_count > 1 ? plan.batch : 0, state_bytes);
    for (size_t i = 0; i < COUNT_OF(parameter_inputs) && plan.type != plan.wide; i++) {
        const weft_tensor *parameter = input_or_null(call, parameter_inputs[i]);
        plan.parameters[i] =
            cut_scratch(&plan.cutter, parameter != NULL ? parameter->count : 0, size);
    }
    return plan;
}

static weft_status reshape_recurrent(weft_call *call)
{
    TRY(shape_recurrent(call, call->state));
    call->scratch_size = plan_layer(call, NULL).cutter.used;
    return WEFT_OK;
}

/* ---- Before the first step and after the last ---- */

/* A state of the node's, which may be left out, as [directions, batch, hidden]. */
static move_end given_state(const layer_plan *plan, const weft_tensor *state)
{
    if (state == NULL) {
        return (move_end){0};
    }
    const bool batch_first = plan->form->batch_first;
    const int64_t *strides = state->strides;
    return (move_end){
        state->data, state->type, {strides[batch_first], strides[!batch_first], strides[2]}};
}

static move_end own_state(const layer_plan *plan, void *state)
{
    const int64_t hidden = (int64_t)plan->hidden;
    return (move_end){state, plan->wide, {(int64_t)plan->batch * hidden, hidden, 1}};
}

static void move_state(const layer_plan *plan, move_list *list, move_end to, move_end from)
{
    if (to.data != NULL) {
        list->moves[list->count++] =
            (tensor_move){{plan->form->directions, plan->batch, plan->hidden}, to, from};
    }
}

/* A parameter in the wide type, or NULL if it is left out. */
static const void *widened(const layer_plan *plan, move_list *list, size_t which)
{
    const weft_tensor *given = input_or_null(plan->call, parameter_inputs[which]);
    if (given == NULL || plan->type == plan->wide) {
        return given != NULL ? given->data : NULL;
    }
    void *copy = plan->parameters[which];
    list->moves[list->count++] = (tensor_move){
        {1, 1, given->count}, {copy, plan->wide, {0, 0, 1}}, {given->data, given->type, {0, 0, 1}}};
    return copy;
}

/* Fills in what all steps have in common. */
static void describe_steps(const layer_plan *plan, recurrent_step *step)
{
    const recurrent_form *form = plan->form;
    const weft_tensor *y = plan->call->outputs[OUTPUT_Y];
    step->type = plan->type;
    step->state_type = form->state_type;
    step->state_rounding = form->state_rounding;
    step->clip = form->clip;
    step->input_forget = form->input_forget;
    step->directions = (unsigned int)form->directions;
    step->all_gates = (unsigned int)form->cell->gates;
    step->batch = plan->batch;
    step->hidden = plan->hidden;
    step->memory = plan->memory;
    for (size_t i = 0; i < form->directions; i++) {
        const size_t count = form->cell->function_count;
        memcpy(step->each[i].functions, form->functions + i * count, count * sizeof(gate_function));
    }
    if (y != NULL) {
        step->y_frame_stride = (size_t)y->strides[form->batch_first ? 1 : 0];
        step->y_direction_stride = (size_t)y->strides[form->batch_first ? 2 : 1];
        step->y_row_stride = (size_t)y->strides[form->batch_first ? 0 : 2];
    }
}

static weft_status begin_layer(const layer_plan *plan, recurrent_step *step)
{
    const weft_call *call = plan->call;
    const weft_tensor *lengths = call->inputs[INPUT_LENGTHS];
    if (lengths != NULL) {
        fault_site bad_length;
        step->lengths = (row_lengths){lengths->data, element_size(lengths->type)};
        TRY(stream_fault_site(call->stream, BAD_LENGTH, &bad_length));
        TRY(check_lengths(call->stream, step->lengths, plan->batch, plan->frames, bad_length));
    }
    move_list list = {0};
    move_state(plan, &list, own_state(plan, plan->states[0]),
               given_state(plan, call->inputs[INPUT_INITIAL_HIDDEN]));
    if (plan->form->cell->has_memory) {
        move_state(plan, &list, own_state(plan, plan->memory),
                   given_state(plan, call->inputs[INPUT_INITIAL_CELL]));
    }
    step->weights = widened(plan, &list, 0);
    step->biases = widened(plan, &list, 1);
    step->peepholes = widened(plan, &list, 2);
    return make_moves(call->stream, plan->wide, &list);
}

static weft_status end_layer(const layer_plan *plan)
{
    const weft_call *call = plan->call;
    move_list list = {0};
    move_state(plan, &list, given_state(plan, call->outputs[OUTPUT_FINAL_HIDDEN]),
               own_state(plan, plan->states[plan->frames % 2]));
    if (plan->form->cell->has_memory) {
        move_state(plan, &list, given_state(plan, call->outputs[OUTPUT_FINAL_CELL]),
                   own_state(plan, plan->memory));
    }
    return make_moves(call->stream, plan->wide, &list);
}

/* ---- Steps ---- */

/* Consecutive steps. Their products with W are [directions] of X's first two axes by the sums. */
typedef struct chunk {
    size_t first_step;
    size_t steps;
} chunk;

static bool goes_back(const layer_plan *plan, size_t direction)
{
    return plan->form->reverses || direction == 1;
}

/* The earliest of the frames that a direction meets in a chunk. */
static size_t first_frame(const layer_plan *plan, chunk part, size_t direction)
{
    return goes_back(plan, direction) ? plan->frames - part.first_step - part.steps
                                      : part.first_step;
}

static weft_status multiply_inputs(const layer_plan *plan, const weft_tensor *x, chunk part)
{
    const bool batch_first = plan->form->batch_first;
    const size_t features = (size_t)x->dims[2];
    const int64_t frame_stride = x->strides[batch_first];
    const int64_t first = (int64_t)first_frame(plan, part, 0);
    const int64_t to_second = (int64_t)first_frame(plan, part, 1) - first;
    product job = {
        .type = plan->type,
        .out_type = plan->wide,
        .rows = batch_first ? part.steps : plan->batch,
        .columns = plan->sums,
        .depth = features,
        .a = dense_matrix(features > 0 ? element_at(x->data, first * frame_stride, x->type) : NULL,
                          features),
        .b = transposed(dense_matrix(plan->call->inputs[INPUT_W]->data, features)),
        .out = dense_matrix(plan->input_sums, plan->sums),
    };
    add_batch_axis(&job, (batch_axis){(int64_t)plan->form->directions, to_second * frame_stride,
                                      (int64_t)(plan->sums * features),
                                      (int64_t)(part.steps * plan->batch * plan->sums)});
    add_batch_axis(&job, (batch_axis){(int64_t)(batch_first ? plan->batch : part.steps),
                                      x->strides[0], 0, (int64_t)(job.rows * plan->sums)});
    return multiply(plan->call, job);
}

/* For a large batch: leaves a stage's product with R to cuBLAS. */
static weft_status multiply_states(const layer_plan *plan, recurrent_step *step)
{
    const size_t hidden = plan->hidden;
    const size_t columns = step->gates * hidden;
    const void *weights =
        element_at(step->weights, (ptrdiff_t)(step->first_gate * hidden * hidden), plan->wide);
    product job = {
        .type = plan->wide,
        .out_type = plan->wide,
        .rows = plan->batch,
        .columns = columns,
        .depth = hidden,
        .a = dense_matrix(step->factor, hidden),
        .b = transposed(dense_matrix(weights, hidden)),
        .out = dense_matrix(plan->state_sums, columns),
    };
    add_batch_axis(&job,
                   (batch_axis){step->directions, (int64_t)(plan->batch * hidden),
                                (int64_t)(plan->sums * hidden), (int64_t)(plan->batch * columns)});
    step->state_sums = job.out.data;
    return multiply(plan->call, job);
}

/* Points a step at its frames, the `index`-th of a chunk, and at their products with W. */
static void find_frames(const layer_plan *plan, chunk part, size_t index, recurrent_step *step)
{
    const bool batch_first = plan->form->batch_first;
    step->input_stride = batch_first ? part.steps * plan->sums : plan->sums;
    for (size_t i = 0; i < plan->form->directions; i++) {
        const size_t frame = goes_back(plan, i) ? part.steps - 1 - index : index;
        const size_t line = i * part.steps * plan->batch + frame * (batch_first ? 1 : plan->batch);
        const size_t offset = line * plan->sums + step->first_gate * plan->hidden;
        step->each[i].frame = first_frame(plan, part, i) + frame;
        step->each[i].input_sums = element_at(plan->input_sums, (ptrdiff_t)offset, plan->wide);
    }
}

static weft_status advance(const layer_plan *plan, chunk part, size_t index, recurrent_step *step)
{
    const weft_call *call = plan->call;
    const recurrent_cell *cell = plan->form->cell;
    const size_t parity = (part.first_step + index) % 2;
    step->previous = plan->states[parity];
    step->factor = step->previous;
    for (size_t i = 0; i < cell->stage_count; i++) {
        const bool is_last = i + 1 == cell->stage_count;
        const size_t end_gate = is_last ? cell->gates : cell->stages[i + 1].first_gate;
        step->kind = cell->stages[i].kind;
        step->first_gate = (unsigned int)cell->stages[i].first_gate;
        step->gates = (unsigned int)end_gate - step->first_gate;
        step->result = is_last ? plan->states[1 - parity] : plan->staged;
        step->y = is_last && call->outputs[OUTPUT_Y] != NULL ? call->outputs[OUTPUT_Y]->data : NULL;
        find_frames(plan, part, index, step);
        TRY(plan->batch > MOST_FUSED_ROWS ? multiply_states(plan, step) : WEFT_OK);
        TRY(take_step(call->stream, step));
        step->factor = step->result;
    }
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

static weft_status run_recurrent(weft_call *call)
{
    const layer_plan plan = plan_layer(call, call->scratch);
    const weft_tensor *given = call->inputs[INPUT_X];
    weft_tensor x = dense_view(given, given->data);
    if (!lies_densely(given)) {
        x.data = plan.dense_x;
        TRY(copy_view(call->stream, &x, given));
    }
    recurrent_step step = {0};
    describe_steps(&plan, &step);
    TRY(begin_layer(&plan, &step));
    for (size_t first = 0; first < plan.frames; first += plan.chunk_frames) {
        const chunk part = {first, at_most(plan.frames - first, plan.chunk_frames)};
        TRY(multiply_inputs(&plan, &x, part));
        for (size_t index = 0; index < part.steps; index++) {
            TRY(advance(&plan, part, index, &step));
        }
    }
    return end_layer(&plan);
}

#define RECURRENT(name, inputs, outputs)                                                           \
    RECURRENT_NODE(name, inputs, outputs), .prepare = prepare_recurrent,                           \
                                           .reshape = reshape_recurrent, .run = run_recurrent

weft_status register_recurrent(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {RECURRENT("RNN", 6, 2)},
        {RECURRENT("GRU", 6, 2)},
        {RECURRENT("LSTM", 8, 3)},
    };
    return add_cuda_kernels(registry, kernels, COUNT_OF(kernels));
}
