/* What is left of a recurrent operator's step once its products are done: the gates. */
#ifndef CPU_BLAS_SIMD_CELL_H
#define CPU_BLAS_SIMD_CELL_H

#include <stdbool.h>
#include <stddef.h>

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

static inline size_t cell_gates(cell_kind kind)
{
    static const size_t gates[] = {
        [CELL_RNN] = 1,       [CELL_LSTM] = 4,       [CELL_GRU] = 3,
        [CELL_GRU_RESET] = 2, [CELL_GRU_UPDATE] = 1,
    };
    return gates[kind];
}

/*
 * One step of some rows and of whole panels of hidden units. For each panel of units, a row of sums
 * has a panel of each gate in turn. All elements are of one type, and strides count them.
 */
typedef struct cell_step {
    cell_kind kind;
    const gate_function *functions;
    float clip; /* bounds what enters a gate; 0 for none */
    bool input_forget;
    size_t rows;
    size_t units;
    const void *input_sums; /* x W and its bias */
    const void *state_sums; /* h R and its bias */
    size_t sums_stride;
    const void *peepholes; /* one row, interleaved like the sums; or NULL */
    const void *previous;
    void *memory;
    void *hidden;
    size_t state_stride; /* of the last three */
} cell_step;

/* Where one unit of one row lies: its state, and the first gate of its sums and peepholes. */
typedef struct cell_place {
    size_t state;
    size_t sums;
    size_t peepholes;
} cell_place;

static inline cell_place place_in_step(const cell_step *step, cell_kind kind, size_t width,
                                       size_t row, size_t unit)
{
    const size_t offset = unit % width;
    return (cell_place){
        .state = row * step->state_stride + unit,
        .sums = row * step->sums_stride + (unit - offset) * cell_gates(kind) + offset,
        .peepholes = (unit - offset) * PEEPHOLE_GATES + offset,
    };
}

#endif
