/* The recurrent cells in float64: their products and their gates. */
#include "providers/cpu-blas/recurrent/recurrent.h"

static void multiply_doubles(const multiplier *self, const product *job, void *scratch)
{
    (void)scratch;
    self->simd->double_gemm(&(simd_double_gemm){
        .rows = job->rows,
        .columns = job->columns,
        .depth = job->depth,
        .a = job->a.data,
        .a_stride = (size_t)job->a.row_stride,
        .b = job->b.data,
        .bias = job->start.data,
        .out = job->out.data,
        .out_stride = (size_t)job->out.row_stride,
    });
}

multiplier double_multiplier(const simd_table *simd)
{
    return (multiplier){
        .simd = simd, .type = WEFT_FLOAT64, .packs_panels = true, .compute = multiply_doubles};
}

/* One unit of one row. */
typedef struct unit_sums {
    const cell_step *step;
    size_t width; /* from one gate to the next */
    const double *input;
    const double *state;
    const double *peepholes;
} unit_sums;

static double open_gate(const cell_step *step, size_t function, double sum)
{
    const double clip = step->clip;
    if (clip > 0.0) {
        sum = sum > clip ? clip : sum < -clip ? -clip : sum;
    }
    return apply_gate_function(&step->functions[function], sum);
}

static double both_sums(const unit_sums *unit, size_t gate)
{
    return unit->input[gate * unit->width] + unit->state[gate * unit->width];
}

/* A gate of the first function, which may look at `memory` through a peephole. */
static double gate_value(const unit_sums *unit, size_t gate, double memory)
{
    double peek = unit->peepholes == NULL ? 0.0 : memory * unit->peepholes[gate * unit->width];
    return open_gate(unit->step, 0, both_sums(unit, gate) + peek);
}

static double finish_lstm(const unit_sums *unit, double *memory)
{
    const cell_step *step = unit->step;
    double input = gate_value(unit, LSTM_INPUT, *memory);
    double forget = step->input_forget ? 1.0 - input : gate_value(unit, LSTM_FORGET, *memory);
    *memory = forget * *memory + input * open_gate(step, 1, both_sums(unit, LSTM_CANDIDATE));
    return gate_value(unit, LSTM_OUTPUT, *memory) *
           apply_gate_function(&step->functions[2], *memory);
}

static double gru_blend(const cell_step *step, double update, double candidate_sum, double previous)
{
    return (1.0 - update) * open_gate(step, 1, candidate_sum) + update * previous;
}

static double next_hidden(const unit_sums *unit, double previous, double *memory)
{
    switch (unit->step->kind) {
    case CELL_LSTM:
        return finish_lstm(unit, memory);
    case CELL_GRU: {
        const size_t candidate = GRU_CANDIDATE * unit->width;
        double sum =
            unit->input[candidate] + gate_value(unit, GRU_RESET, 0.0) * unit->state[candidate];
        return gru_blend(unit->step, gate_value(unit, GRU_UPDATE, 0.0), sum, previous);
    }
    case CELL_GRU_RESET:
        *memory = gate_value(unit, GRU_UPDATE, 0.0);
        return gate_value(unit, GRU_RESET, 0.0) * previous;
    case CELL_GRU_UPDATE:
        return gru_blend(unit->step, *memory, both_sums(unit, 0), previous);
    default:
        return gate_value(unit, 0, 0.0);
    }
}

void finish_double_cells(const cell_step *step, size_t panel_width)
{
    const double *previous = step->previous;
    const double *peepholes = step->peepholes;
    double *memory = step->memory;
    double *hidden = step->hidden;
    for (size_t row = 0; row < step->rows; row++) {
        for (size_t index = 0; index < step->units; index++) {
            const cell_place at = place_in_step(step, step->kind, panel_width, row, index);
            const unit_sums unit = {
                .step = step,
                .width = panel_width,
                .input = (const double *)step->input_sums + at.sums,
                .state = (const double *)step->state_sums + at.sums,
                .peepholes = peepholes == NULL ? NULL : peepholes + at.peepholes,
            };
            hidden[at.state] = next_hidden(&unit, previous[at.state], &memory[at.state]);
        }
    }
}
