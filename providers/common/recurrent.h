/* The cells, attributes and shapes of RNN, GRU, LSTM and DynamicQuantizeLSTM. */
#ifndef PROVIDERS_COMMON_RECURRENT_H
#define PROVIDERS_COMMON_RECURRENT_H

#include "providers/common/cell.h"
#include "providers/common/shape.h"
#include "providers/common/types.h"

enum recurrent_input {
    INPUT_X,
    INPUT_W,
    INPUT_R,
    INPUT_B,
    INPUT_LENGTHS,
    INPUT_INITIAL_HIDDEN,
    INPUT_INITIAL_CELL, /* this and the peepholes only for a cell with `has_memory` */
    INPUT_PEEPHOLES,
    INPUT_W_SCALE, /* these only if the form `is_quantized` */
    INPUT_W_ZERO_POINT,
    INPUT_R_SCALE,
    INPUT_R_ZERO_POINT
};

enum recurrent_output {
    OUTPUT_Y,
    OUTPUT_FINAL_HIDDEN,
    OUTPUT_FINAL_CELL
};

enum {
    MOST_GATE_FUNCTIONS = 3,
    MOST_STAGES = 2
};

/* One product with R, and the gates that it feeds. A later stage multiplies the last one's result.
 */
typedef struct recurrent_stage {
    cell_kind kind;
    size_t first_gate;
} recurrent_stage;

typedef struct recurrent_cell {
    size_t gates;
    bool has_memory;
    size_t stage_count;
    recurrent_stage stages[MOST_STAGES];
    size_t function_count;
    gate_kind functions[MOST_GATE_FUNCTIONS]; /* the defaults */
} recurrent_cell;

/* What a node's attributes say. */
typedef struct recurrent_form {
    const recurrent_cell *cell;
    bool is_quantized; /* W and R are integers, and stored transposed */
    size_t directions;
    bool reverses; /* the only direction does */
    bool batch_first;
    bool input_forget;
    float clip;          /* 0 for none */
    int64_t hidden_size; /* 0 if the node does not say */
    gate_function functions[2 * MOST_GATE_FUNCTIONS];
    weft_type state_type; /* a half type to which each step rounds the state, or WEFT_UNDEFINED */
    weft_rounding state_rounding;
} recurrent_form;

/* `form` must be zeroed. */
weft_status read_recurrent(const weft_node *node, recurrent_form *form);

/* Checks the inputs and sets the outputs' shapes. Scales and zero points are not looked at. */
weft_status shape_recurrent(weft_call *call, const recurrent_form *form);

/* As R has it, which must have three axes. */
static inline int64_t hidden_size_of(const weft_call *call, const recurrent_form *form)
{
    return call->inputs[INPUT_R]->dims[form->is_quantized ? 1 : 2];
}

/* The error for a length that is out of range. Takes the row, its length and twice the frames. */
#define BAD_LENGTH                                                                                 \
    "sequence_lens[%" PRId64 "] is %" PRId64 ", but the input has %" PRId64                        \
    " frames, so it must be from 0 to %" PRId64

weft_status fail_length(size_t row, int64_t length, size_t frames);

#define RECURRENT_PORTS(inputs, outputs)                                                           \
    .required_inputs = 3, .max_inputs = (inputs), .max_outputs = (outputs),                        \
    .strided_inputs =                                                                              \
        WEFT_INPUT(INPUT_X) | WEFT_INPUT(INPUT_INITIAL_HIDDEN) | WEFT_INPUT(INPUT_INITIAL_CELL)

#define RECURRENT_NODE(name, inputs, outputs)                                                      \
    .op = (name), SIGNATURE("FFFFiF>F"), RECURRENT_PORTS(inputs, outputs)

#endif
