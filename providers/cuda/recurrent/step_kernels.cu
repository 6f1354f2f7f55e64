/*
 * With few rows a step is bound by latency, so its product and its gates are one launch. A warp has
 * one unit: its lanes read the unit's rows of R together, and use each weight for eight rows of the
 * batch. No block waits for another: the next launch is the barrier.
 */
#include "providers/cuda/recurrent/cell.cuh"

namespace
{

constexpr unsigned int BLOCK_UNITS = 4;
constexpr unsigned int BLOCK_ROWS = 8;
constexpr unsigned int THREADS = BLOCK_UNITS * WARP_SIZE;

/* The columns that a lane loads at a time: as many as it has registers for. */
template <typename Real> constexpr unsigned int ROUND = 16 / sizeof(Real);

/* A column of some lines, or zeros past their end. */
template <typename Real, unsigned int COUNT>
__device__ void load_column(Real (&to)[COUNT], const Real *const (&lines)[COUNT],
                            unsigned int column, unsigned int length)
{
    for (unsigned int i = 0; i < COUNT; i++) {
        const Real value = lines[i][up_to(column, length)];
        to[i] = column < length ? value : 0;
    }
}

/*
 * A lane's share of a unit's products, for each gate and row. The loads of a round do not branch,
 * so that all are in flight together: past the last gate, row or column they repeat that one.
 */
template <typename Real>
__device__ void multiply_unit(const recurrent_step &step, unit_place first,
                              Real (&sums)[MOST_GATES][BLOCK_ROWS])
{
    const unsigned int hidden = (unsigned int)step.hidden;
    const Real *weights[MOST_GATES];
    for (unsigned int gate = 0; gate < MOST_GATES; gate++) {
        const size_t matrix =
            first.direction * step.all_gates + step.first_gate + up_to(gate, step.gates);
        weights[gate] =
            static_cast<const Real *>(step.weights) + (matrix * hidden + first.unit) * hidden;
    }
    const Real *states[BLOCK_ROWS];
    for (unsigned int row = 0; row < BLOCK_ROWS; row++) {
        const unit_place start = {first.direction, up_to(first.row + row, step.batch), 0};
        states[row] = static_cast<const Real *>(step.factor) + state_index(step, start);
    }
    for (unsigned int k = threadIdx.x % WARP_SIZE; k < hidden; k += ROUND<Real> * WARP_SIZE) {
        Real left[ROUND<Real>][MOST_GATES];
        Real right[ROUND<Real>][BLOCK_ROWS];
#pragma unroll
        for (unsigned int i = 0; i < ROUND<Real>; i++) {
            load_column(left[i], weights, k + i * WARP_SIZE, hidden);
            load_column(right[i], states, k + i * WARP_SIZE, hidden);
        }
#pragma unroll
        for (unsigned int i = 0; i < ROUND<Real>; i++) {
            for (unsigned int gate = 0; gate < MOST_GATES; gate++) {
                for (unsigned int row = 0; row < BLOCK_ROWS; row++) {
                    sums[gate][row] += left[i][gate] * right[i][row];
                }
            }
        }
    }
}

/* The grid is units by rows by directions. The first warp finishes all that the block has. */
template <typename Real>
__global__ void __launch_bounds__(THREADS)
    multiply_and_finish(const __grid_constant__ recurrent_step step)
{
    /* With one to spare, the lanes meet no bank twice whether they write or read. */
    __shared__ Real shares[MOST_GATES][BLOCK_ROWS * BLOCK_UNITS][WARP_SIZE + 1];
    const size_t first_unit = (size_t)blockIdx.x * BLOCK_UNITS;
    const size_t first_row = (size_t)blockIdx.y * BLOCK_ROWS;
    const unit_place own = {blockIdx.z, first_row + threadIdx.x / BLOCK_UNITS,
                            first_unit + threadIdx.x % BLOCK_UNITS};
    const bool finishes =
        threadIdx.x < BLOCK_ROWS * BLOCK_UNITS && own.row < step.batch && own.unit < step.hidden;
    const unit_inputs<Real> inputs = finishes ? read_unit<Real>(step, own) : unit_inputs<Real>{};

    const unsigned int warp = threadIdx.x / WARP_SIZE;
    Real sums[MOST_GATES][BLOCK_ROWS] = {};
    if (first_unit + warp < step.hidden) {
        multiply_unit(step, {blockIdx.z, first_row, first_unit + warp}, sums);
    }
#pragma unroll
    for (unsigned int gate = 0; gate < MOST_GATES; gate++) {
#pragma unroll
        for (unsigned int row = 0; row < BLOCK_ROWS; row++) {
            shares[gate][row * BLOCK_UNITS + warp][threadIdx.x % WARP_SIZE] = sums[gate][row];
        }
    }
    __syncthreads();

    if (finishes) {
        Real products[MOST_GATES] = {};
        for (unsigned int lane = 0; lane < WARP_SIZE; lane++) {
            for (unsigned int gate = 0; gate < MOST_GATES; gate++) {
                products[gate] += shares[gate][threadIdx.x][lane];
            }
        }
        finish_unit(step, own, inputs, products);
    }
}

template <typename Real>
__global__ void finish_units(size_t count, const __grid_constant__ recurrent_step step)
{
    const Real *state_sums = static_cast<const Real *>(step.state_sums);
    for (size_t i = first_item(); i < count; i += item_step()) {
        const size_t line = i / step.hidden;
        const unit_place at = {line / step.batch, line % step.batch, i % step.hidden};
        Real products[MOST_GATES];
        for (unsigned int gate = 0; gate < MOST_GATES; gate++) {
            products[gate] = gate < step.gates
                                 ? state_sums[(line * step.gates + gate) * step.hidden + at.unit]
                                 : 0;
        }
        finish_unit(step, at, read_unit<Real>(step, at), products);
    }
}

template <typename Real> weft_status launch_step(cuda_stream *stream, const recurrent_step &step)
{
    if (step.state_sums != nullptr) {
        return launch_items(stream, finish_units<Real>, step.directions * step.batch * step.hidden,
                            step);
    }
    const dim3 blocks((unsigned int)((step.hidden + BLOCK_UNITS - 1) / BLOCK_UNITS),
                      (unsigned int)((step.batch + BLOCK_ROWS - 1) / BLOCK_ROWS), step.directions);
    return launch(stream, multiply_and_finish<Real>, {blocks, THREADS}, step);
}

/* One warp, so that it is always the first bad row that is reported. */
__global__ void find_bad_length(row_lengths lengths, size_t batch, int64_t frames,
                                fault_site bad_length)
{
    for (size_t first = 0; first < batch; first += WARP_SIZE) {
        const size_t row = first + threadIdx.x;
        const int64_t length = row < batch ? length_of(lengths, row) : 0;
        const unsigned int bad = __ballot_sync(WHOLE_WARP, (int)(length < 0 || length > frames));
        if (bad != 0) {
            if ((int)threadIdx.x == __ffs((int)bad) - 1) {
                report_fault(bad_length, (int64_t)row, length, frames, frames);
            }
            return;
        }
    }
}

} // namespace

weft_status take_step(cuda_stream *stream, const recurrent_step *step)
{
    return step->type == WEFT_FLOAT64 ? launch_step<double>(stream, *step)
                                      : launch_step<float>(stream, *step);
}

weft_status check_lengths(cuda_stream *stream, row_lengths lengths, size_t batch, size_t frames,
                          fault_site bad_length)
{
    return launch(stream, find_bad_length, {1, WARP_SIZE}, lengths, batch, (int64_t)frames,
                  bad_length);
}
