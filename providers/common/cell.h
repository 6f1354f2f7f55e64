/* The gates of the recurrent cells. */
#ifndef PROVIDERS_COMMON_CELL_H
#define PROVIDERS_COMMON_CELL_H

typedef enum gate_kind {
    GATE_RELU,
    GATE_TANH,
    GATE_SIGMOID,
    GATE_AFFINE,
    GATE_LEAKY_RELU,
    GATE_THRESHOLDED_RELU,
    GATE_SCALED_TANH,
    GATE_HARD_SIGMOID,
    GATE_ELU,
    GATE_SOFTSIGN,
    GATE_SOFTPLUS,
    GATE_KIND_COUNT
} gate_kind;

typedef struct gate_function {
    gate_kind kind;
    float alpha;
    float beta;
} gate_function;

/*
 * With f, g and h the functions, and a gate's letter standing for both of its sums together:
 *
 *   CELL_RNN         hidden = f(i)
 *   CELL_LSTM        memory = f(f) memory + f(i) g(c);  hidden = f(o) h(memory)
 *   CELL_GRU         hidden = (1 - f(z)) g(c's input sum + f(r) c's state sum) + f(z) previous
 *
 * A GRU that resets its state before the product needs two products, and so two steps:
 *
 *   CELL_GRU_RESET   memory = f(z);  hidden = f(r) previous
 *   CELL_GRU_UPDATE  hidden = (1 - memory) g(c) + memory previous
 */
typedef enum cell_kind {
    CELL_RNN,
    CELL_LSTM,
    CELL_GRU,
    CELL_GRU_RESET,
    CELL_GRU_UPDATE,
    CELL_KIND_COUNT
} cell_kind;

/* The gates are in ONNX's order. */
enum lstm_gate {
    LSTM_INPUT,
    LSTM_OUTPUT,
    LSTM_FORGET,
    LSTM_CANDIDATE,
    PEEPHOLE_GATES = LSTM_CANDIDATE
};

enum gru_gate {
    GRU_UPDATE,
    GRU_RESET,
    GRU_CANDIDATE
};

#endif
