#include "providers/cuda/ops/program.h"

program program_for(const weft_tensor *out, weft_type type)
{
    return (program){.type = type, .out_type = out->type, .count = out->count, .out = out->data};
}

uint8_t program_input(program *work, const weft_tensor *input, const weft_tensor *out)
{
    work->inputs[work->input_count] = operand_of(input, out);
    return work->input_count++;
}

uint8_t program_add(program *work, node_formula formula, uint8_t first, uint8_t second)
{
    const uint8_t result = FIRST_RESULT + work->step_count;
    program_step *step = &work->steps[work->step_count++];
    *step = (program_step){formula.does, formula.alpha, formula.beta, {first, second}, false};
    for (size_t side = 0; side < LINK_INPUTS; side++) {
        if (step->sources[side] >= FIRST_RESULT && step->sources[side] < result - 1) {
            work->steps[step->sources[side] - FIRST_RESULT].kept = true;
        }
    }
    return result;
}
