/* What is left of a recurrent operator's step once its products are done: the gates. */
#ifndef CPU_BLAS_SIMD_CELL_H
#define CPU_BLAS_SIMD_CELL_H

#include <stdbool.h>
#include <stddef.h>

#include "providers/common/cell.h"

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
