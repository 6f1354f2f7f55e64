/* RNN, GRU and LSTM, as cells for the shared driver. */
#include "providers/cpu-blas/recurrent/recurrent.h"

static const recurrent_cell rnn = {
    .gates = 1,
    .stage_count = 1,
    .stages = {{CELL_RNN, 0}},
    .function_count = 1,
    .functions = {GATE_TANH},
};

static const recurrent_cell gru_linear_before_reset = {
    .gates = 3,
    .stage_count = 1,
    .stages = {{CELL_GRU, 0}},
    .function_count = 2,
    .functions = {GATE_SIGMOID, GATE_TANH},
};

static const recurrent_cell gru = {
    .gates = 3,
    .stage_count = 2,
    .stages = {{CELL_GRU_RESET, 0}, {CELL_GRU_UPDATE, GRU_CANDIDATE}},
    .function_count = 2,
    .functions = {GATE_SIGMOID, GATE_TANH},
};

static const recurrent_cell lstm = {
    .gates = 4,
    .has_memory = true,
    .stage_count = 1,
    .stages = {{CELL_LSTM, 0}},
    .function_count = 3,
    .functions = {GATE_SIGMOID, GATE_TANH, GATE_TANH},
};

static weft_status prepare_rnn(weft_setup *setup)
{
    return prepare_recurrent(setup, &rnn);
}

static weft_status prepare_gru(weft_setup *setup)
{
    bool is_linear = host->attribute_int(setup->node, "linear_before_reset", 0) != 0;
    return prepare_recurrent(setup, is_linear ? &gru_linear_before_reset : &gru);
}

static weft_status prepare_lstm(weft_setup *setup)
{
    return prepare_recurrent(setup, &lstm);
}

#define RECURRENT_KERNEL(name, inputs, outputs, prepare_cell)                                      \
    {                                                                                              \
        .op = (name), SIGNATURE("FFFFiF>F"), .required_inputs = 3, .max_inputs = (inputs),         \
        .max_outputs = (outputs),                                                                  \
        .strided_inputs = WEFT_INPUT(INPUT_X) | WEFT_INPUT(INPUT_INITIAL_HIDDEN) |                 \
                          WEFT_INPUT(INPUT_INITIAL_CELL),                                          \
        .prepare = (prepare_cell), .reshape = reshape_recurrent, .run = run_recurrent              \
    }

static const weft_kernel kernels[] = {
    RECURRENT_KERNEL("RNN", 6, 2, prepare_rnn),
    RECURRENT_KERNEL("GRU", 6, 2, prepare_gru),
    RECURRENT_KERNEL("LSTM", 8, 3, prepare_lstm),
};

weft_status register_recurrent(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
