/*
 * What ONNX's recurrent operators share. A cell gives its number of gates and how to finish a step;
 * layer.c reads attributes, packs weights and checks shapes, and driver.c runs the sequences.
 *
 * Hidden units are padded to whole panels of the matrix product. In weights and sums the gates are
 * interleaved, a panel of each in turn, so that any run of units has contiguous weights and can be
 * finished while its sums are in the cache.
 */
#ifndef CPU_BLAS_RECURRENT_H
#define CPU_BLAS_RECURRENT_H

#include "providers/cpu-blas/linear/product.h"
#include "providers/cpu-blas/recurrent/gate_function.h"

enum recurrent_input {
    INPUT_X,
    INPUT_W,
    INPUT_R,
    INPUT_B,
    INPUT_LENGTHS,
    INPUT_INITIAL_HIDDEN,
    INPUT_INITIAL_CELL, /* this and the peepholes only for a cell with `has_memory` */
    INPUT_PEEPHOLES
};

enum recurrent_output {
    OUTPUT_Y,
    OUTPUT_FINAL_HIDDEN,
    OUTPUT_FINAL_CELL
};

enum {
    MOST_GATE_FUNCTIONS = 3,
    PEEPHOLE_GATES = 3
};

typedef struct recurrent_layer recurrent_layer;

/* One time step of some units. Each matrix has a row for each sequence, and starts at those units.
 */
typedef struct recurrent_step {
    const recurrent_layer *layer;
    const gate_function *functions;
    size_t rows;
    size_t units;          /* whole panels */
    matrix sums;           /* for each gate, x W + h R and both biases */
    const void *peepholes; /* interleaved like the gates, or NULL */
    matrix cell;           /* to update */
    matrix hidden;         /* to fill */
} recurrent_step;

/* A kernel's `data`. */
typedef struct recurrent_cell {
    size_t gates;
    bool has_memory;
    size_t function_count;
    gate_kind functions[MOST_GATE_FUNCTIONS]; /* the defaults */
    void (*finish)(const recurrent_step *step);
} recurrent_cell;

/* A kernel's state. */
struct recurrent_layer {
    const recurrent_cell *cell;
    multiplier multiplier; /* its type is that of all arithmetic */
    size_t directions;
    bool reverses; /* the only direction does */
    bool batch_first;
    bool input_forget;
    float clip;          /* 0 for none */
    int64_t hidden_size; /* 0 if the node does not say */
    gate_function functions[2 * MOST_GATE_FUNCTIONS];
    const void *packed[2]; /* W and R, if they are constant */
};

/* How W or R is packed. */
weight_layout recurrent_weight_layout(const recurrent_cell *cell, const weft_tensor *weights);

/* The bytes of scratch that run_recurrent() needs, or SIZE_MAX if that overflows. */
size_t recurrent_scratch_size(const weft_call *call);

weft_status prepare_recurrent(weft_setup *setup);
weft_status reshape_recurrent(weft_call *call);
weft_status run_recurrent(weft_call *call);

#endif
