/*
 * The core's Rotary node: x * cos + Concat(-back, front) * sin, where `front` and `back` are
 * usually views of the two halves of x. Everything broadcasts as in the nodes that it replaces.
 */
#include "providers/common/shape.h"
#include "providers/cpu-blas/attention/attention.h"

enum {
    X,
    COSINES,
    SINES,
    FRONT,
    BACK,
    INPUTS
};

enum {
    COST = 8,  /* of an element, in multiplications */
    PIECE = 64 /* elements that are made contiguous together */
};

typedef struct rotary_run {
    const simd_table *simd;
    matrix_stack inputs[INPUTS];
    matrix_stack out;
    size_t rows; /* of each matrix */
    size_t width;
    size_t turn; /* the column at which `front` takes over from `back` */
} rotary_run;

static const char *supports_rotary(const weft_setup *setup)
{
    const char *mismatch = check_types(setup, "F>F");
    if (mismatch == NULL && host->input_type(setup->node, X) != WEFT_FLOAT32) {
        return "there is a kernel for float32 only";
    }
    return mismatch;
}

static weft_status join_halves(const weft_tensor *front, const weft_tensor *back,
                               weft_tensor *joined)
{
    const int32_t last = front->rank - 1;
    bool fits = last >= 0 && front->rank == back->rank;
    for (int32_t axis = 0; fits && axis < last; axis++) {
        fits = front->dims[axis] == back->dims[axis];
    }
    copy_shape(joined, front);
    if (!fits || __builtin_add_overflow(front->dims[last], back->dims[last], &joined->dims[last])) {
        return host->fail(WEFT_ERROR_ARGUMENT, "cannot join %s and %s on the last axis",
                          shown(back).text, shown(front).text);
    }
    return WEFT_OK;
}

static weft_status reshape_rotary(weft_call *call)
{
    weft_tensor *out = call->outputs[0];
    TRY(join_halves(call->inputs[FRONT], call->inputs[BACK], out));
    for (size_t i = X; i <= SINES; i++) {
        const weft_tensor before = *out;
        if (!broadcast_axes(out, call->inputs[i], 0)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "cannot broadcast %s with %s",
                              shown(&before).text, shown(call->inputs[i]).text);
        }
    }
    return WEFT_OK;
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
    const matrix x = stack_matrix(&run->inputs[X], shape, position);
    const matrix cosines = stack_matrix(&run->inputs[COSINES], shape, position);
    const matrix sines = stack_matrix(&run->inputs[SINES], shape, position);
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
                              half == BACK ? -1.0F : 1.0F, count);
        }
    }
}

static void rotate_matrix(void *user, size_t position, size_t worker)
{
    (void)worker;
    const rotary_run *run = user;
    rotate_half(run, position, BACK, 0, run->turn);
    rotate_half(run, position, FRONT, run->turn, run->width);
}

static weft_status run_rotary(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    rotary_run run = {
        .simd = ((const cpu_instance *)call->instance)->simd,
        .out = plain_stack(out),
        .rows = (size_t)size_from_back(out, 2),
        .width = (size_t)size_from_back(out, 1),
        .turn = (size_t)size_from_back(call->inputs[BACK], 1),
    };
    for (size_t i = 0; i < INPUTS; i++) {
        run.inputs[i] = plain_stack(call->inputs[i]);
    }
    if (call->inputs[FRONT]->count == 0) {
        run.turn = run.width; /* even if `back` is one column, which then repeats */
    }
    run_tasks(call, threads_for_cost(call, (double)out->count * COST),
              out->count / run.rows / run.width, rotate_matrix, &run);
    return WEFT_OK;
}

weft_status register_rotary(weft_registry *registry)
{
    static const weft_kernel kernel = {
        .domain = "weft",
        .op = "Rotary",
        .last_opset = 1,
        .required_inputs = INPUTS,
        .max_inputs = INPUTS,
        .max_outputs = 1,
        .strided_inputs = WEFT_ALL_INPUTS,
        .supports = supports_rotary,
        .reshape = reshape_rotary,
        .run = run_rotary,
    };
    return add_kernels(registry, &kernel, 1);
}
