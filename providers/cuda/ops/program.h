/* Elementwise work as a short program, which one kernel runs with its values in registers. */
#ifndef CUDA_OPS_PROGRAM_H
#define CUDA_OPS_PROGRAM_H

#include "providers/common/ops/chain.h"
#include "providers/cuda/ops/layout.h"

/* A source is an input by its number, a step's result from FIRST_RESULT on, or one of the rest. */
enum {
    PROGRAM_INPUTS = 8, /* a launch has room for few more */
    FIRST_RESULT = PROGRAM_INPUTS,
    FROM_ALPHA = FIRST_RESULT + CHAIN_LINKS,
    NO_SOURCE
};

typedef struct program_step {
    operation does;
    float alpha;
    float beta;
    uint8_t sources[LINK_INPUTS];
    bool kept; /* a step after the next one reads its result */
} program_step;

/* The last step's result goes to the output, which is dense and may be an input. */
typedef struct program {
    weft_type type;     /* the wide type of its arithmetic */
    weft_type rounding; /* if float16 or bfloat16, each step's result is rounded to that */
    weft_type out_type;
    uint8_t input_count;
    uint8_t step_count;
    size_t count;
    void *out;
    program_step steps[CHAIN_LINKS];
    operand inputs[PROGRAM_INPUTS];
} program;

/* A program with no steps yet, that fills `out` by arithmetic in the wide type `type`. */
program program_for(const weft_tensor *out, weft_type type);

/* These return the source that stands for what they add. There must be room for it. */
uint8_t program_input(program *work, const weft_tensor *input, const weft_tensor *out);
uint8_t program_add(program *work, node_formula formula, uint8_t first, uint8_t second);

weft_status launch_program(cuda_stream *stream, const program *work);

/* BatchNormalization's statistics as a factor and an offset for each channel. */
typedef struct statistics_job {
    void *parameters[4]; /* scale, bias, mean and variance */
    weft_type parameter_types[4];
    double epsilon;
    weft_type type;
    void *factors;
    void *offsets;
} statistics_job;

weft_status launch_statistics(cuda_stream *stream, size_t channels, const statistics_job *job);

#endif
