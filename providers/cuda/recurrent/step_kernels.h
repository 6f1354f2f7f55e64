/* One frame of a recurrent layer, for all rows and both directions. */
#ifndef CUDA_RECURRENT_STEP_KERNELS_H
#define CUDA_RECURRENT_STEP_KERNELS_H

#include "providers/common/recurrent.h"
#include "providers/cuda/stream.h"

enum {
    MOST_FUSED_ROWS = 32 /* for more, a product of cuBLAS reads R fewer times than the step does */
};

/* The lengths of the rows, on the device. */
typedef struct row_lengths {
    const void *data; /* NULL if all rows have all frames */
    size_t size;      /* of one: 4 or 8 bytes */
} row_lengths;

typedef struct step_direction {
    size_t frame;
    const void *input_sums; /* x W at this frame, from the stage's first gate on */
    gate_function functions[MOST_GATE_FUNCTIONS];
} step_direction;

/*
 * One stage. All is in the wide type of `type` but Y. States are dense [directions, batch, hidden],
 * and the parameters lie as ONNX has them. A row that is shorter than the frame keeps its state.
 */
typedef struct recurrent_step {
    weft_type type;
    weft_type state_type; /* as in the form */
    weft_rounding state_rounding;
    cell_kind kind;
    float clip; /* 0 for none */
    unsigned int input_forget;
    unsigned int directions;
    unsigned int all_gates; /* of the cell */
    unsigned int first_gate;
    unsigned int gates; /* of this stage */
    size_t batch;
    size_t hidden;
    row_lengths lengths;
    step_direction each[2];
    size_t input_stride; /* from one row of `input_sums` to the next */
    const void *weights; /* R */
    const void *biases;  /* or NULL, as the next two may be */
    const void *peepholes;
    const void *state_sums; /* [directions, batch, gates, hidden]; if NULL the step computes them */
    const void *factor;     /* what R multiplies */
    const void *previous;
    void *memory;
    void *result; /* is none of the three before */
    void *y;      /* or NULL */
    size_t y_frame_stride;
    size_t y_direction_stride;
    size_t y_row_stride;
} recurrent_step;

weft_status take_step(cuda_stream *stream, const recurrent_step *step);

/* Reports the first length that is out of range, with the values of BAD_LENGTH. */
weft_status check_lengths(cuda_stream *stream, row_lengths lengths, size_t batch, size_t frames,
                          fault_site bad_length);

#endif
