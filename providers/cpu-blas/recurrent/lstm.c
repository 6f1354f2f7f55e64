/* The LSTM cell. Its gates are in ONNX's order: input, output, forget and candidate. */
#include "providers/cpu-blas/recurrent/recurrent.h"

enum gate {
    INPUT,
    OUTPUT,
    FORGET,
    CANDIDATE,
    GATES
};

static double read_element(const void *data, size_t index, weft_type type)
{
    return type == WEFT_FLOAT32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

static void write_element(matrix to, size_t row, size_t column, double value)
{
    void *element = matrix_at(to, row, column);
    if (to.type == WEFT_FLOAT32) {
        *(float *)element = (float)value;
    } else {
        *(double *)element = value;
    }
}

static double gate_value(const recurrent_step *step, size_t row, size_t unit, enum gate gate,
                         double cell)
{
    const weft_type type = step->sums.type;
    const size_t width = step->layer->multiplier.simd->panel_width;
    const size_t panel = unit / width;
    const size_t offset = gate * width + unit % width;
    const double clip = step->layer->clip;
    double sum = read_element(matrix_at(step->sums, row, 0), panel * GATES * width + offset, type);
    if (step->peepholes != NULL && gate != CANDIDATE) {
        sum += cell * read_element(step->peepholes, panel * PEEPHOLE_GATES * width + offset, type);
    }
    if (clip > 0.0) {
        sum = sum > clip ? clip : sum < -clip ? -clip : sum;
    }
    return apply_gate_function(&step->functions[gate == CANDIDATE], sum);
}

/* For float64, and for activations that have no vector kernel. */
static void finish_unit(const recurrent_step *step, size_t row, size_t unit)
{
    double cell = read_element(matrix_at(step->cell, row, 0), unit, step->cell.type);
    double input = gate_value(step, row, unit, INPUT, cell);
    double forget =
        step->layer->input_forget ? 1.0 - input : gate_value(step, row, unit, FORGET, cell);
    cell = forget * cell + input * gate_value(step, row, unit, CANDIDATE, cell);
    double output = gate_value(step, row, unit, OUTPUT, cell);
    write_element(step->cell, row, unit, cell);
    write_element(step->hidden, row, unit, output * apply_gate_function(&step->functions[2], cell));
}

static void finish_lstm(const recurrent_step *step)
{
    const simd_table *simd = step->layer->multiplier.simd;
    const gate_function *functions = step->functions;
    if (step->sums.type != WEFT_FLOAT32 || functions[0].kind != GATE_SIGMOID ||
        functions[1].kind != GATE_TANH || functions[2].kind != GATE_TANH) {
        for (size_t row = 0; row < step->rows; row++) {
            for (size_t unit = 0; unit < step->units; unit++) {
                finish_unit(step, row, unit);
            }
        }
        return;
    }
    simd_lstm vectors = {
        .panels = step->units / simd->panel_width,
        .peepholes = step->peepholes,
        .clip = step->layer->clip,
        .input_forget = step->layer->input_forget,
    };
    for (size_t row = 0; row < step->rows; row++) {
        vectors.gates = matrix_at(step->sums, row, 0);
        vectors.cell = matrix_at(step->cell, row, 0);
        vectors.hidden = matrix_at(step->hidden, row, 0);
        simd->lstm(&vectors);
    }
}

static const char *supports_lstm(const weft_setup *setup)
{
    return check_types(setup, "FFFFiF>F");
}

weft_status register_recurrent(weft_registry *registry)
{
    static const recurrent_cell cell = {
        .gates = GATES,
        .has_memory = true,
        .function_count = 3,
        .functions = {GATE_SIGMOID, GATE_TANH, GATE_TANH},
        .finish = finish_lstm,
    };
    static const weft_kernel kernel = {
        .op = "LSTM",
        .required_inputs = 3,
        .max_inputs = 8,
        .max_outputs = 3,
        .strided_inputs =
            WEFT_INPUT(INPUT_X) | WEFT_INPUT(INPUT_INITIAL_HIDDEN) | WEFT_INPUT(INPUT_INITIAL_CELL),
        .data = &cell,
        .supports = supports_lstm,
        .prepare = prepare_recurrent,
        .reshape = reshape_recurrent,
        .run = run_recurrent,
    };
    return add_kernels(registry, &kernel, 1);
}
