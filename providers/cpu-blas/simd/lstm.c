/* The gates of an LSTM, in one pass over sums that are still in the first-level cache. */
#include "providers/cpu-blas/simd/functions.h"

enum gate {
    INPUT,
    OUTPUT,
    FORGET,
    CANDIDATE
};

/* What enters a gate's activation, for the units at `offset` in `panel`. */
INLINE vec gate_input(const simd_lstm *step, size_t panel, size_t offset, enum gate gate, vec cell)
{
    vec sum = vec_load(step->gates + (4 * panel + gate) * PANEL_WIDTH + offset);
    if (step->peepholes != NULL && gate != CANDIDATE) {
        vec weight = vec_load(step->peepholes + (3 * panel + gate) * PANEL_WIDTH + offset);
        sum = vec_fma(weight, cell, sum);
    }
    if (step->clip > 0.0F) {
        sum = vec_at_most(vec_at_least(sum, vec_all(-step->clip)), vec_all(step->clip));
    }
    return sum;
}

/* The hidden state waits for the cell. In two loops, neither has a long chain of dependencies. */
static void lstm(const simd_lstm *arguments)
{
    const simd_lstm step = *arguments;
    const size_t units = step.panels * PANEL_WIDTH;
    for (size_t unit = 0; unit < units; unit += LANES) {
        size_t panel = unit / PANEL_WIDTH;
        size_t offset = unit % PANEL_WIDTH;
        vec cell = vec_load(step.cell + unit);
        vec input = vec_sigmoid(gate_input(&step, panel, offset, INPUT, cell));
        vec candidate = vec_tanh(gate_input(&step, panel, offset, CANDIDATE, cell));
        vec forget = step.input_forget
                         ? 1.0F - input
                         : vec_sigmoid(gate_input(&step, panel, offset, FORGET, cell));
        vec_store(step.cell + unit, vec_fma(forget, cell, input * candidate));
    }
    for (size_t unit = 0; unit < units; unit += LANES) {
        vec cell = vec_load(step.cell + unit);
        vec output = gate_input(&step, unit / PANEL_WIDTH, unit % PANEL_WIDTH, OUTPUT, cell);
        vec_store(step.hidden + unit, vec_sigmoid(output) * vec_tanh(cell));
    }
}

void TIER(simd_fill_lstm)(simd_table *table)
{
    table->lstm = lstm;
}
