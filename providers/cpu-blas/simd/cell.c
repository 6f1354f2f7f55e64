/* The gates of the recurrent cells in float32, over sums that are still in the first-level cache.
 */
#include "providers/cpu-blas/simd/cell.h"

#include "providers/cpu-blas/simd/functions.h"

/* exp(x) - 1 for x <= 0 */
INLINE vec vec_expm1_negative(vec x)
{
    exp_parts parts = split_exp(vec_at_least(x, vec_all(-20.0F)));
    vec scale = power_of_two(parts.exponent);
    return vec_fma(parts.fraction, scale, scale - 1.0F);
}

/* log(1 + x) for 0 <= x <= 1. The second term gives back what rounding took from the sum. */
INLINE vec vec_log1p(vec x)
{
    vec sum = x + 1.0F;
    return vec_log(sum) + (x - (sum - 1.0F)) / sum;
}

/* The comparisons are written so that NaN comes through. */
static vec apply_function(const gate_function *function, vec x)
{
    const float alpha = function->alpha;
    const vec line = vec_fma(x, vec_all(alpha), vec_all(function->beta));
    switch (function->kind) {
    case GATE_RELU:
        return vec_relu(x);
    case GATE_TANH:
        return vec_tanh(x);
    case GATE_SIGMOID:
        return vec_sigmoid(x);
    case GATE_AFFINE:
        return line;
    case GATE_LEAKY_RELU:
        return vec_select(x < 0.0F, x * alpha, x);
    case GATE_THRESHOLDED_RELU:
        return vec_select(x < alpha, vec_all(0.0F), x);
    case GATE_SCALED_TANH:
        return vec_tanh(x * function->beta) * alpha;
    case GATE_HARD_SIGMOID:
        return vec_at_most(vec_relu(line), vec_all(1.0F));
    case GATE_ELU:
        return vec_select(x < 0.0F, vec_expm1_negative(-vec_abs(x)) * alpha, x);
    case GATE_SOFTSIGN:
        return x / (vec_abs(x) + 1.0F);
    default:
        return vec_relu(x) + vec_log1p(vec_exp_negative(-vec_abs(x)));
    }
}

/* A vector of units. The compiler knows `kind` and `is_plain`, and makes a loop for each pair. */
typedef struct lanes {
    const cell_step *step;
    cell_kind kind;
    bool is_plain; /* no attribute or peephole changes the usual equations */
    cell_place place;
} lanes;

INLINE bool is_usually_sigmoid(cell_kind kind, size_t function)
{
    return function == 0 && kind != CELL_RNN;
}

INLINE vec activate(lanes at, size_t function, vec x)
{
    if (!at.is_plain) {
        return apply_function(&at.step->functions[function], x);
    }
    return is_usually_sigmoid(at.kind, function) ? vec_sigmoid(x) : vec_tanh(x);
}

INLINE vec open_gate(lanes at, size_t function, vec sum)
{
    if (!at.is_plain && at.step->clip > 0.0F) {
        sum = vec_at_most(vec_at_least(sum, vec_all(-at.step->clip)), vec_all(at.step->clip));
    }
    return activate(at, function, sum);
}

INLINE vec load_sum(lanes at, const float *sums, size_t gate)
{
    return vec_load(sums + at.place.sums + gate * PANEL_WIDTH);
}

INLINE vec both_sums(lanes at, size_t gate)
{
    return load_sum(at, at.step->input_sums, gate) + load_sum(at, at.step->state_sums, gate);
}

INLINE vec load_state(lanes at, const float *state)
{
    return vec_load(state + at.place.state);
}

INLINE void store_state(lanes at, float *state, vec value)
{
    vec_store(state + at.place.state, value);
}

INLINE vec lstm_gate(lanes at, enum lstm_gate gate, vec memory)
{
    const float *peepholes = at.step->peepholes;
    vec sum = both_sums(at, gate);
    if (!at.is_plain && peepholes != NULL) {
        sum = vec_fma(vec_load(peepholes + at.place.peepholes + (size_t)gate * PANEL_WIDTH), memory,
                      sum);
    }
    return open_gate(at, 0, sum);
}

INLINE vec lstm_memory(lanes at)
{
    vec memory = load_state(at, at.step->memory);
    vec input = lstm_gate(at, LSTM_INPUT, memory);
    vec candidate = open_gate(at, 1, both_sums(at, LSTM_CANDIDATE));
    bool is_coupled = !at.is_plain && at.step->input_forget;
    vec forget = is_coupled ? 1.0F - input : lstm_gate(at, LSTM_FORGET, memory);
    return vec_fma(forget, memory, input * candidate);
}

INLINE vec gru_blend(lanes at, vec update, vec candidate_sum)
{
    vec candidate = open_gate(at, 1, candidate_sum);
    return vec_fma(update, load_state(at, at.step->previous), (1.0F - update) * candidate);
}

/* What `hidden` has to wait for. A GRU of one step keeps its reset gate there meanwhile. */
INLINE void begin_lanes(lanes at)
{
    if (at.kind == CELL_LSTM) {
        store_state(at, at.step->memory, lstm_memory(at));
    } else if (at.kind == CELL_GRU) {
        store_state(at, at.step->hidden, open_gate(at, 0, both_sums(at, GRU_RESET)));
    } else if (at.kind == CELL_GRU_RESET) {
        store_state(at, at.step->memory, open_gate(at, 0, both_sums(at, GRU_UPDATE)));
    }
}

INLINE vec next_hidden(lanes at)
{
    const cell_step *step = at.step;
    switch (at.kind) {
    case CELL_LSTM: {
        vec memory = load_state(at, step->memory);
        return lstm_gate(at, LSTM_OUTPUT, memory) * activate(at, 2, memory);
    }
    case CELL_GRU: {
        vec sum =
            vec_fma(load_state(at, step->hidden), load_sum(at, step->state_sums, GRU_CANDIDATE),
                    load_sum(at, step->input_sums, GRU_CANDIDATE));
        return gru_blend(at, open_gate(at, 0, both_sums(at, GRU_UPDATE)), sum);
    }
    case CELL_GRU_RESET:
        return open_gate(at, 0, both_sums(at, GRU_RESET)) * load_state(at, step->previous);
    case CELL_GRU_UPDATE:
        return gru_blend(at, load_state(at, step->memory), both_sums(at, 0));
    default:
        return open_gate(at, 0, both_sums(at, 0));
    }
}

/* In two passes, neither has a long chain of dependencies. */
INLINE void finish_as(const cell_step *step, cell_kind kind, bool is_plain)
{
    lanes at = {.step = step, .kind = kind, .is_plain = is_plain};
    for (size_t row = 0; row < step->rows; row++) {
        for (size_t unit = 0; unit < step->units; unit += LANES) {
            at.place = place_in_step(step, kind, PANEL_WIDTH, row, unit);
            begin_lanes(at);
        }
    }
    for (size_t row = 0; row < step->rows; row++) {
        for (size_t unit = 0; unit < step->units; unit += LANES) {
            at.place = place_in_step(step, kind, PANEL_WIDTH, row, unit);
            store_state(at, step->hidden, next_hidden(at));
        }
    }
}

static bool follows_usual_equations(const cell_step *step)
{
    const size_t functions = step->kind == CELL_LSTM ? 3 : step->kind == CELL_RNN ? 1 : 2;
    for (size_t i = 0; i < functions; i++) {
        gate_kind usual = is_usually_sigmoid(step->kind, i) ? GATE_SIGMOID : GATE_TANH;
        if (step->functions[i].kind != usual) {
            return false;
        }
    }
    return step->clip == 0.0F && !step->input_forget && step->peepholes == NULL;
}

static void finish_cells(const cell_step *arguments)
{
    const cell_step step = *arguments; /* a copy, which no store can change */
    if (!follows_usual_equations(&step)) {
        finish_as(&step, step.kind, false);
        return;
    }
    UNROLL
    for (int kind = 0; kind < CELL_KIND_COUNT; kind++) {
        if (step.kind == (cell_kind)kind) {
            finish_as(&step, (cell_kind)kind, true);
        }
    }
}

void TIER(simd_fill_cell)(simd_table *table)
{
    table->finish_cells = finish_cells;
}
