/* The core's Rotary node. */
#include "providers/common/rotary.h"
#include "providers/cpu-blas/attention/attention.h"

enum {
    COST = 8,  /* of an element, in multiplications */
    PIECE = 64 /* elements that are made contiguous together */
};

typedef struct rotary_run {
    const simd_table *simd;
    matrix_stack inputs[ROTARY_INPUTS];
    matrix_stack out;
    size_t rows; /* of each matrix */
    size_t width;
    size_t turn; /* the column at which `front` takes over from `back` */
} rotary_run;

static const char *supports_rotary(const weft_setup *setup)
{
    const char *mismatch = check_types(setup, "F>F");
    if (mismatch == NULL && host->input_type(setup->node, ROTARY_X) != WEFT_FLOAT32) {
        return "there is a kernel for float32 only";
    }
    return mismatch;
}

/* Part of a row where it lies, or else a copy in `spare`. */
static const float *contiguous(matrix from, size_t row, size_t column, size_t count, float *spare)
{
    const float *first = matrix_at(from, row, column);
    if (from.column_stride == 1) {
        return first;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        spare[i] = first[i * from.column_stride];
    }
    return spare;
}

/* The columns from `first` up to `end`, whose partners are the input `half`. */
static void rotate_half(const rotary_run *run, size_t position, size_t half, size_t first,
                        size_t end)
{
    const weft_tensor *shape = &run->out.shape;
    const matrix out = stack_matrix(&run->out, shape, position);
    const matrix x = stack_matrix(&run->inputs[ROTARY_X], shape, position);
    const matrix cosines = stack_matrix(&run->inputs[ROTARY_COSINES], shape, position);
    const matrix sines = stack_matrix(&run->inputs[ROTARY_SINES], shape, position);
    const matrix partners = stack_matrix(&run->inputs[half], shape, position);
    float spare[4][PIECE];
    for (size_t row = 0; row < run->rows; row++) {
        for (size_t column = first; column < end; column += PIECE) {
            size_t count = at_most(end - column, PIECE);
            run->simd->rotate(matrix_at(out, row, column),
                              contiguous(x, row, column, count, spare[0]),
                              contiguous(cosines, row, column, count, spare[1]),
                              contiguous(partners, row, column - first, count, spare[2]),
                              contiguous(sines, row, column, count, spare[3]),
                              half == ROTARY_BACK ? -1.0F : 1.0F, count);
        }
    }
}

static void rotate_matrix(void *user, size_t position, size_t worker)
{
    (void)worker;
    const rotary_run *run = user;
    rotate_half(run, position, ROTARY_BACK, 0, run->turn);
    rotate_half(run, position, ROTARY_FRONT, run->turn, run->width);
}

static weft_status run_rotary(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    rotary_run run = {
        .simd = ((const cpu_instance *)call->instance)->simd,
        .out = plain_stack(out),
        .rows = (size_t)size_from_back(out, 2),
        .width = (size_t)size_from_back(out, 1),
        .turn = rotary_turn(call),
    };
    for (size_t i = 0; i < ROTARY_INPUTS; i++) {
        run.inputs[i] = plain_stack(call->inputs[i]);
    }
    run_tasks(call, threads_for_cost(call, (double)out->count * COST),
              out->count / run.rows / run.width, rotate_matrix, &run);
    return WEFT_OK;
}

weft_status register_rotary(weft_registry *registry)
{
    static const weft_kernel kernel = {
        ROTARY_NODE,
        .supports = supports_rotary,
        .run = run_rotary,
    };
    return add_kernels(registry, &kernel, 1);
}
