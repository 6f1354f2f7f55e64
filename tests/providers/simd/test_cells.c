/* The gates of the recurrent cells, against their equations in double precision. */
#include "tests/providers/simd/harness.h"

static double exact_function(const gate_function *function, double x)
{
    const double alpha = function->alpha;
    const double beta = function->beta;
    const double values[GATE_KIND_COUNT] = {
        [GATE_RELU] = fmax(x, 0.0),
        [GATE_TANH] = tanh(x),
        [GATE_SIGMOID] = 1.0 / (1.0 + exp(-x)),
        [GATE_AFFINE] = alpha * x + beta,
        [GATE_LEAKY_RELU] = x >= 0.0 ? x : alpha * x,
        [GATE_THRESHOLDED_RELU] = x >= alpha ? x : 0.0,
        [GATE_SCALED_TANH] = alpha * tanh(beta * x),
        [GATE_HARD_SIGMOID] = fmin(fmax(alpha * x + beta, 0.0), 1.0),
        [GATE_ELU] = x >= 0.0 ? x : alpha * expm1(x),
        [GATE_SOFTSIGN] = x / (1.0 + fabs(x)),
        [GATE_SOFTPLUS] = log1p(exp(x)),
    };
    return isnan(x) ? x : values[function->kind];
}

static void each_function_is_accurate_and_passes_nan_on(void **state)
{
    (void)state;
    const size_t units = 40 * simd.panel_width;
    for (gate_kind kind = 0; kind < GATE_KIND_COUNT; kind++) {
        const gate_function function = {kind, 0.25F, 0.5F};
        float *sums = guarded_floats(units, 1.0F);
        for (size_t unit = 0; unit < units; unit++) {
            sums[unit] = unit == 0 ? NAN : sums[unit] * powf(10.0F, random_float(-4.0F, 1.9F));
        }
        float *hidden = guarded_floats(units, 1.0F);
        simd.finish_cells(&(cell_step){.kind = CELL_RNN,
                                       .functions = &function,
                                       .rows = 1,
                                       .units = units,
                                       .input_sums = sums,
                                       .state_sums = guarded_floats(units, 0.0F),
                                       .hidden = hidden});
        for (size_t unit = 0; unit < units; unit++) {
            const double exact = exact_function(&function, sums[unit]);
            assert_near(hidden[unit], exact, isnan(exact) ? 0.0 : 4.0 * ulp_at(exact));
        }
        release_buffers();
    }
}

/* One unit of one row. */
typedef struct exact_unit {
    const cell_step *step;
    double input[4];
    double state[4];
    double peepholes[4];
    double previous;
    double memory;
} exact_unit;

static exact_unit read_unit(const cell_step *step, size_t row, size_t unit)
{
    const size_t width = simd.panel_width;
    const size_t gates = cell_gates(step->kind);
    exact_unit read = {.step = step};
    for (size_t gate = 0; gate < gates; gate++) {
        size_t at = row * step->sums_stride + (unit / width * gates + gate) * width + unit % width;
        read.input[gate] = ((const float *)step->input_sums)[at];
        read.state[gate] = ((const float *)step->state_sums)[at];
        if (step->peepholes != NULL && gate < 3) {
            at = (unit / width * 3 + gate) * width + unit % width;
            read.peepholes[gate] = ((const float *)step->peepholes)[at];
        }
    }
    read.previous = ((const float *)step->previous)[row * step->state_stride + unit];
    read.memory = ((const float *)step->memory)[row * step->state_stride + unit];
    return read;
}

static double gate(const exact_unit *unit, size_t index, size_t function)
{
    const double clip = unit->step->clip > 0.0F ? unit->step->clip : INFINITY;
    double sum = unit->input[index] + unit->state[index] + unit->peepholes[index] * unit->memory;
    return exact_function(&unit->step->functions[function], fmin(fmax(sum, -clip), clip));
}

/* Gives the hidden state, and updates the memory. */
static double advance(exact_unit *unit)
{
    switch (unit->step->kind) {
    case CELL_LSTM: {
        double forget = unit->step->input_forget ? 1.0 - gate(unit, 0, 0) : gate(unit, 2, 0);
        unit->memory = forget * unit->memory + gate(unit, 0, 0) * gate(unit, 3, 1);
        return gate(unit, 1, 0) * exact_function(&unit->step->functions[2], unit->memory);
    }
    case CELL_GRU:
        unit->state[2] *= gate(unit, 1, 0);
        return (1.0 - gate(unit, 0, 0)) * gate(unit, 2, 1) + gate(unit, 0, 0) * unit->previous;
    case CELL_GRU_RESET:
        unit->memory = gate(unit, 0, 0);
        return gate(unit, 1, 0) * unit->previous;
    case CELL_GRU_UPDATE:
        return (1.0 - unit->memory) * gate(unit, 0, 1) + unit->memory * unit->previous;
    default:
        return gate(unit, 0, 0);
    }
}

static bool sometimes(void)
{
    return random_size(0, 3) == 0;
}

static cell_step random_step(cell_kind kind)
{
    static const gate_function usual[] = {
        {.kind = GATE_SIGMOID}, {.kind = GATE_TANH}, {.kind = GATE_TANH}};
    static const gate_function others[] = {
        {GATE_HARD_SIGMOID, 0.2F, 0.5F}, {.kind = GATE_SOFTSIGN}, {.kind = GATE_SIGMOID}};
    cell_step step = {.kind = kind, .rows = random_size(1, 3)};
    step.functions = sometimes() ? others : usual + (kind == CELL_RNN);
    step.clip = sometimes() ? 1.5F : 0.0F;
    step.units = random_size(1, 4) * simd.panel_width;
    step.sums_stride = cell_gates(kind) * step.units + random_size(0, 3);
    step.state_stride = step.units + random_size(0, 3);
    const size_t sums = (step.rows - 1) * step.sums_stride + cell_gates(kind) * step.units;
    const size_t states = (step.rows - 1) * step.state_stride + step.units;
    step.input_sums = guarded_floats(sums, 3.0F);
    step.state_sums = guarded_floats(sums, 3.0F);
    step.previous = guarded_floats(states, 1.0F);
    step.memory = guarded_floats(states, 1.0F);
    step.hidden = guarded_floats(states, 1.0F);
    if (kind == CELL_LSTM) {
        step.input_forget = sometimes();
        step.peepholes = sometimes() ? guarded_floats(3 * step.units, 1.0F) : NULL;
    }
    return step;
}

static void cells_follow_their_equations_and_touch_nothing_else(void **state)
{
    (void)state;
    for (size_t round = 0; round < 400; round++) {
        const cell_step step = random_step((cell_kind)(round % CELL_KIND_COUNT));
        const size_t count = (step.rows - 1) * step.state_stride + step.units;
        float *memory = memcpy(guarded_floats(count, 1.0F), step.memory, count * sizeof(float));
        float *hidden = memcpy(guarded_floats(count, 1.0F), step.hidden, count * sizeof(float));
        cell_step tested = step;
        tested.memory = memory;
        tested.hidden = hidden;
        simd.finish_cells(&tested);
        for (size_t i = 0; i < count; i++) {
            if (i % step.state_stride >= step.units) {
                assert_near(hidden[i], ((const float *)step.hidden)[i], 0.0);
                assert_near(memory[i], ((const float *)step.memory)[i], 0.0);
                continue;
            }
            exact_unit unit = read_unit(&step, i / step.state_stride, i % step.state_stride);
            assert_near(hidden[i], advance(&unit), 4e-7);
            assert_near(memory[i], unit.memory, 4e-7);
        }
        release_buffers();
    }
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_is_accurate_and_passes_nan_on),
        cmocka_unit_test(cells_follow_their_equations_and_touch_nothing_else),
    };
    return run_on_each_tier(tests, sizeof(tests) / sizeof(tests[0]));
}
