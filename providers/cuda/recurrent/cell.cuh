/* What is left of a step once its products are done: the gates of one unit of one row. */
#ifndef CUDA_RECURRENT_CELL_CUH
#define CUDA_RECURRENT_CELL_CUH

#include "providers/cuda/recurrent/any_float.cuh"

extern "C" {
#include "providers/cuda/recurrent/step_kernels.h"
}

constexpr unsigned int MOST_GATES = 4;

/* The comparisons are written so that NaN comes through. */
template <typename Real> __device__ __noinline__ Real apply_function(gate_function function, Real x)
{
    const Real zero = 0;
    const Real one = 1;
    const Real alpha = function.alpha;
    const Real beta = function.beta;
    switch (function.kind) {
    case GATE_SIGMOID:
        return one / (one + exp(-x));
    case GATE_TANH:
        return tanh(x);
    case GATE_RELU:
        return x < zero ? zero : x;
    case GATE_AFFINE:
        return alpha * x + beta;
    case GATE_LEAKY_RELU:
        return x < zero ? alpha * x : x;
    case GATE_THRESHOLDED_RELU:
        return x < alpha ? zero : x;
    case GATE_SCALED_TANH:
        return alpha * tanh(beta * x);
    case GATE_HARD_SIGMOID:
        x = alpha * x + beta;
        return x < zero ? zero : x > one ? one : x;
    case GATE_ELU:
        return x < zero ? alpha * expm1(x) : x;
    case GATE_SOFTSIGN:
        return x / (one + fabs(x));
    default:
        return fmax(x, zero) + log1p(exp(-fabs(x)));
    }
}

__device__ inline int64_t length_of(row_lengths lengths, size_t row)
{
    return lengths.size == sizeof(int32_t) ? static_cast<const int32_t *>(lengths.data)[row]
                                           : static_cast<const int64_t *>(lengths.data)[row];
}

struct unit_place {
    size_t direction;
    size_t row;
    size_t unit;
};

/* All that a unit needs but its products with R. Gates count from the stage's first. */
template <typename Real> struct unit_inputs {
    Real sums[MOST_GATES];
    Real input_biases[MOST_GATES];
    Real state_biases[MOST_GATES];
    Real peepholes[PEEPHOLE_GATES];
    Real previous;
    Real memory;
    int64_t length;
};

__device__ inline size_t state_index(const recurrent_step &step, unit_place at)
{
    return (at.direction * step.batch + at.row) * step.hidden + at.unit;
}

/* Only loads, so that nothing waits for them until the unit is finished. */
template <typename Real>
__device__ unit_inputs<Real> read_unit(const recurrent_step &step, unit_place at)
{
    const Real *sums = static_cast<const Real *>(step.each[at.direction].input_sums);
    const Real *biases = static_cast<const Real *>(step.biases);
    const Real *peepholes = static_cast<const Real *>(step.peepholes);
    unit_inputs<Real> in = {};
#pragma unroll
    for (unsigned int gate = 0; gate < MOST_GATES; gate++) {
        const size_t bias_line = 2 * at.direction * step.all_gates + step.first_gate + gate;
        if (gate < step.gates) {
            in.sums[gate] = sums[at.row * step.input_stride + gate * step.hidden + at.unit];
        }
        if (gate < step.gates && biases != nullptr) {
            in.input_biases[gate] = biases[bias_line * step.hidden + at.unit];
            in.state_biases[gate] = biases[(bias_line + step.all_gates) * step.hidden + at.unit];
        }
        if (gate < PEEPHOLE_GATES && peepholes != nullptr) {
            in.peepholes[gate] =
                peepholes[(at.direction * PEEPHOLE_GATES + gate) * step.hidden + at.unit];
        }
    }
    in.previous = static_cast<const Real *>(step.previous)[state_index(step, at)];
    if (step.kind == CELL_LSTM || step.kind == CELL_GRU_UPDATE) {
        in.memory = static_cast<const Real *>(step.memory)[state_index(step, at)];
    }
    in.length = step.lengths.data != nullptr ? length_of(step.lengths, at.row) : INT64_MAX;
    return in;
}

/* The equations are in providers/common/cell.h. `memory` comes as it was, and may be changed. */
template <typename Real>
__device__ Real next_hidden(const recurrent_step &step, const gate_function *functions,
                            const unit_inputs<Real> &in, const Real (&products)[MOST_GATES],
                            Real &memory)
{
    const Real one = 1;
    const Real clip = step.clip;
    const auto input_sum = [&](int gate) { return in.sums[gate] + in.input_biases[gate]; };
    const auto state_sum = [&](int gate) { return products[gate] + in.state_biases[gate]; };
    const auto both_sums = [&](int gate) { return input_sum(gate) + state_sum(gate); };
    const auto open = [&](int function, Real sum) {
        const Real bounded = sum > clip ? clip : sum < -clip ? -clip : sum;
        return apply_function(functions[function], clip > 0 ? bounded : sum);
    };
    const auto lstm_gate = [&](int gate) {
        return open(0, both_sums(gate) +
                           (step.peepholes != nullptr ? memory * in.peepholes[gate] : 0));
    };
    switch (step.kind) {
    case CELL_LSTM: {
        const Real input = lstm_gate(LSTM_INPUT);
        const Real forget = step.input_forget ? one - input : lstm_gate(LSTM_FORGET);
        memory = forget * memory + input * open(1, both_sums(LSTM_CANDIDATE));
        return lstm_gate(LSTM_OUTPUT) * apply_function(functions[2], memory);
    }
    case CELL_GRU: {
        const Real update = open(0, both_sums(GRU_UPDATE));
        const Real reset = open(0, both_sums(GRU_RESET));
        const Real sum = input_sum(GRU_CANDIDATE) + reset * state_sum(GRU_CANDIDATE);
        return (one - update) * open(1, sum) + update * in.previous;
    }
    case CELL_GRU_RESET:
        memory = open(0, both_sums(GRU_UPDATE));
        return open(0, both_sums(GRU_RESET)) * in.previous;
    case CELL_GRU_UPDATE:
        return (one - memory) * open(1, both_sums(0)) + memory * in.previous;
    default:
        return open(0, both_sums(0));
    }
}

template <typename Real> __device__ Real rounded_state(const recurrent_step &step, Real value)
{
    constexpr unsigned int BFLOAT16_BITS = 0xffff0000U;
    if (step.state_type == WEFT_UNDEFINED || isnan(value)) {
        return value;
    }
    if (step.state_type == WEFT_FLOAT16) {
        return widen(narrow<float16>((float)value));
    }
    return step.state_rounding == WEFT_ROUND_TRUNCATE
               ? __uint_as_float(__float_as_uint((float)value) & BFLOAT16_BITS)
               : widen(narrow<bfloat16>((float)value));
}

template <typename Real>
__device__ void finish_unit(const recurrent_step &step, unit_place at, const unit_inputs<Real> &in,
                            const Real (&products)[MOST_GATES])
{
    const step_direction &own = step.each[at.direction];
    const bool runs = (int64_t)own.frame < in.length;
    Real memory = in.memory;
    Real hidden = runs ? next_hidden(step, own.functions, in, products, memory) : in.previous;
    if (runs && step.kind != CELL_GRU_RESET) {
        hidden = rounded_state(step, hidden);
        memory = rounded_state(step, memory);
    }
    static_cast<Real *>(step.result)[state_index(step, at)] = hidden;
    if (step.kind == CELL_LSTM || step.kind == CELL_GRU_RESET) {
        static_cast<Real *>(step.memory)[state_index(step, at)] = memory;
    }
    if (step.y != nullptr) {
        const size_t index = own.frame * step.y_frame_stride +
                             at.direction * step.y_direction_stride + at.row * step.y_row_stride +
                             at.unit;
        store_float<Real>(step.y, step.type, (int64_t)index, runs ? hidden : 0);
    }
}

#endif
