/*
 * com.microsoft's MatMulNBits, whose codes share bytes. They are packed for the integer kernels
 * where those can hold them. Otherwise they stay as they are, and each run turns a few columns at a
 * time into floats.
 */
#include <stdio.h>

#include "providers/common/products.h"
#include "providers/cpu-blas/quantized/operands.h"
#include "providers/cpu-blas/quantized/operators.h"
#include "providers/cpu-blas/quantized/scaling.h"

enum {
    INPUT,
    CODES,
    SCALES,
    ZERO_POINTS,
    GROUPS, /* the block that each step of depth belongs to */
    BIAS,
    INPUT_COUNT
};

enum {
    FLOAT32_ACCURACY = 1, /* the accuracy_level that keeps the input from being rounded */
    FLOAT_COLUMNS = 64    /* in a task */
};

typedef struct nbits_state {
    product_state product;
    size_t depth;
    size_t columns;
    size_t bits;
    size_t block_size;
    size_t blocks; /* in a column, whose last one is padded */
} nbits_state;

static const char *supports_nbits(const weft_setup *setup)
{
    const weft_node *node = setup->node;
    const bool shares_bytes = host->input_type(node, ZERO_POINTS) == WEFT_UINT8;
    const char *problem = check_float32_input(node);
    if (problem == NULL) {
        problem = check_types(setup, shares_bytes ? "FnFniF>F" : "FnFFiF>F");
    }
    if (problem == NULL && host->input_type(node, CODES) != WEFT_UINT8) {
        problem = "input 1 must be uint8";
    }
    if (problem == NULL && host->attribute_int(node, "weight_prepacked", 0) != 0) {
        problem = "its weights are packed for a GPU; export them with weight_prepacked = 0";
    }
    return problem;
}

static weft_status read_size(const weft_node *node, const char *name, int64_t least, size_t *size)
{
    const int64_t number = host->attribute_int(node, name, -1);
    if (number < least || number > INT32_MAX) {
        return host->fail(WEFT_ERROR_MODEL, "it needs an attribute %s from %" PRId64 " to %d", name,
                          least, INT32_MAX);
    }
    *size = (size_t)number;
    return WEFT_OK;
}

static weft_status read_attributes(const weft_node *node, nbits_state *state)
{
    const int64_t bits = host->attribute_int(node, "bits", 4);
    TRY(read_size(node, "K", 0, &state->depth));
    TRY(read_size(node, "N", 0, &state->columns));
    TRY(read_size(node, "block_size", 16, &state->block_size));
    if (bits != 2 && bits != 4 && bits != 8) {
        return host->fail(WEFT_ERROR_MODEL, "bits is %" PRId64 ", but must be 2, 4 or 8", bits);
    }
    if ((state->block_size & (state->block_size - 1)) != 0) {
        return host->fail(WEFT_ERROR_MODEL, "block_size is %zu, but must be a power of 2",
                          state->block_size);
    }
    state->bits = (size_t)bits;
    state->blocks = parts_of(state->depth, state->block_size);
    return WEFT_OK;
}

/* Exporters flatten these inputs in several ways, so only their sizes count. */
static weft_status check_sizes(const nbits_state *state, const weft_tensor *const *inputs)
{
    static const char *const names[] = {"A", "B", "scales", "zero_points", "g_idx"};
    const bool shares_bytes =
        inputs[ZERO_POINTS] != NULL && inputs[ZERO_POINTS]->type == WEFT_UINT8;
    const size_t padded = state->blocks * state->block_size;
    const size_t wanted[] = {
        [CODES] = state->columns * (padded * state->bits / 8),
        [SCALES] = state->columns * state->blocks,
        [ZERO_POINTS] =
            state->columns * parts_of(state->blocks, shares_bytes ? 8 / state->bits : 1),
        [GROUPS] =
            inputs[GROUPS] != NULL && inputs[GROUPS]->count == padded ? padded : state->depth,
    };
    for (size_t i = CODES; i <= GROUPS; i++) {
        if (inputs[i] != NULL && inputs[i]->count != wanted[i]) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "%s is %s, but must have %zu elements for K = %zu, N = %zu, "
                              "bits = %zu and block_size = %zu",
                              names[i], shown(inputs[i]).text, wanted[i], state->depth,
                              state->columns, state->bits, state->block_size);
        }
    }
    return WEFT_OK;
}

static number_array codes_of(const nbits_state *state, const weft_tensor *const *inputs)
{
    return packed_numbers_of(inputs[CODES], state->bits, state->blocks * state->block_size);
}

static number_array zero_points_of(const nbits_state *state, const weft_tensor *const *inputs)
{
    return packed_numbers_of(inputs[ZERO_POINTS], state->bits, state->blocks);
}

/* ---- Packing ---- */

typedef struct constant_inputs {
    const nbits_state *state;
    weft_tensor tensors[INPUT_COUNT];
    const weft_tensor *of[INPUT_COUNT];
} constant_inputs;

/* Codes of 2 bits are moved to the middle of those of 4. */
static void unpack_rows(const nbits_state *state, uint8_t *out, number_array from, size_t first_row,
                        size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        unpack_codes(out + row * from.row_length, &from, (first_row + row) * from.row_length,
                     from.row_length);
    }
    for (size_t i = 0; state->bits == 2 && i < rows * from.row_length; i++) {
        out[i] += 8 - 2;
    }
}

static weft_status pack_panels(void *user, void *packed)
{
    const constant_inputs *given = user;
    const nbits_state *state = given->state;
    const multiplier *by = &state->product.multiplier;
    const size_t width = by->simd->panel_width;
    const size_t padded = state->blocks * state->block_size;
    uint8_t *codes = host->allocate(width, padded + state->blocks);
    if (codes == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    uint8_t *zero_points = codes + width * padded;
    const matrix scales = dense_matrix(given->of[SCALES]->data, WEFT_FLOAT32, state->blocks);
    for (size_t column = 0; column < state->columns; column += width) {
        const size_t count = at_most(state->columns - column, width);
        unpack_rows(state, codes, codes_of(state, given->of), column, count);
        unpack_rows(state, zero_points, zero_points_of(state, given->of), column, count);
        const quantized_matrix panel = {
            transposed(dense_matrix(codes, WEFT_UINT8, padded)),
            matrix_from(transposed(scales), 0, column),
            transposed(dense_matrix(zero_points, WEFT_UINT8, state->blocks)),
        };
        pack_quantized(by, matrix_at(packed_matrix(by, packed, state->depth), 0, column), &panel,
                       state->depth, count);
    }
    host->free(codes);
    return WEFT_OK;
}

/* Sets `*all` if every input that describes the weights is constant. */
static weft_status load_constants(weft_node *node, constant_inputs *given, bool *all)
{
    *all = true;
    for (size_t i = CODES; i <= GROUPS && *all; i++) {
        const weft_tensor *found = host->constant(node, i);
        *all = found != NULL || host->input_type(node, i) == WEFT_UNDEFINED;
        if (found != NULL) {
            const void *data = NULL;
            given->tensors[i] = *found;
            TRY(host->constant_data(node, i, &data));
            given->tensors[i].data = (void *)data;
            given->of[i] = &given->tensors[i];
        }
    }
    return WEFT_OK;
}

static bool suits_integer_kernels(const nbits_state *state, const weft_tensor *const *inputs)
{
    bool suits = inputs[ZERO_POINTS] == NULL || inputs[ZERO_POINTS]->type == WEFT_UINT8;
    for (size_t step = 0; inputs[GROUPS] != NULL && step < state->depth; step++) {
        suits &= integer_at(inputs[GROUPS], step) == (int64_t)(step / state->block_size);
    }
    return suits;
}

static weft_status share_panels(weft_setup *setup, constant_inputs *given)
{
    const cpu_instance *cpu = setup->instance;
    nbits_state *state = setup->state;
    const weight_format format = {state->bits == 8 ? WEFT_INT8 : WEFT_INT4,
                                  at_most(state->block_size, state->depth),
                                  .has_zero_points = given->of[ZERO_POINTS] != NULL};
    const code_layout layout = {1, state->depth, .columns = state->columns};
    size_t bytes = 0;
    state->product.multiplier = quantized_multiplier(cpu->simd, format, state->depth);
    TRY(packed_bytes(&state->product.multiplier, &layout, &bytes));
    char name[192];
    (void)snprintf(name, sizeof name, "%zu by %zu codes of %zu bits in blocks of %zu, %s",
                   state->depth, state->columns, state->bits, state->block_size,
                   name_of_format(&format).text);
    TRY(host->shared_pack(setup->node, name,
                          WEFT_INPUT(CODES) | WEFT_INPUT(SCALES) | WEFT_INPUT(ZERO_POINTS), bytes,
                          pack_panels, given, &state->product.packed));
    for (size_t i = CODES; i <= GROUPS; i++) {
        host->drop_constant(setup->node, i);
    }
    return WEFT_OK;
}

static weft_status prepare_nbits(weft_setup *setup)
{
    TRY(prepare_integer_product(setup, sizeof(nbits_state)));
    nbits_state *state = setup->state;
    constant_inputs given = {.state = state};
    bool are_constant = false;
    TRY(read_attributes(setup->node, state));
    TRY(load_constants(setup->node, &given, &are_constant));
    if (!are_constant || given.of[CODES] == NULL || given.of[CODES]->count == 0) {
        return WEFT_OK;
    }
    TRY(check_sizes(state, given.of));
    const bool rounds = host->attribute_int(setup->node, "accuracy_level", 0) != FLOAT32_ACCURACY;
    return rounds && suits_integer_kernels(state, given.of) ? share_panels(setup, &given) : WEFT_OK;
}

/* ---- Running ---- */

/* The floats that a task works on: its columns, and the zero points of one of them. */
static size_t worker_size(const nbits_state *state)
{
    const size_t floats = FLOAT_COLUMNS * state->depth + state->blocks;
    const bool needs_floats = state->product.packed == NULL;
    return state->product.multiplier.scratch_size +
           (needs_floats ? round_up(floats * sizeof(float), 64) : 0);
}

static weft_status reshape_nbits(weft_call *call)
{
    const nbits_state *state = call->state;
    const weft_tensor b = {.rank = 2, .dims = {(int64_t)state->depth, (int64_t)state->columns}};
    const operands given = {{call->inputs[INPUT], &b, call->inputs[BIAS]}};
    weft_call plain = plain_call(call, &given);
    TRY(shape_matmul(&plain));
    TRY(call->inputs[CODES]->count > 0 ? check_sizes(state, call->inputs) : WEFT_OK);
    return request_scratch(call, call->threads, worker_size(state));
}

static void load_row(const simd_table *simd, float *out, number_array from, size_t first,
                     size_t count)
{
    for (size_t done = 0; done < count; done += CHUNK) {
        load_numbers(simd, out + done, &from, first + done, at_most(count - done, CHUNK));
    }
}

static void dequantize_column(const weft_call *call, float *out, size_t column, float *zero_points)
{
    const nbits_state *state = call->state;
    const weft_tensor *groups = call->inputs[GROUPS];
    const number_array codes = codes_of(state, call->inputs);
    const float *scales = (const float *)call->inputs[SCALES]->data + column * state->blocks;
    const int shift = __builtin_ctzll(state->block_size);
    load_row(simd_of(call), out, codes, column * codes.row_length, state->depth);
    load_row(simd_of(call), zero_points, zero_points_of(state, call->inputs),
             column * state->blocks, state->blocks);
    for (size_t step = 0; step < state->depth; step++) {
        const size_t block = groups != NULL ? (size_t)integer_at(groups, step) : step >> shift;
        out[step] = (out[step] - zero_points[block]) * scales[block];
    }
}

typedef struct float_job {
    const weft_call *call;
    product whole;
} float_job;

static void multiply_floats(void *user, size_t index, size_t worker)
{
    const float_job *job = user;
    const nbits_state *state = job->call->state;
    const multiplier *by = &state->product.multiplier;
    if (host->cancelled(job->call)) {
        return;
    }
    char *scratch = (char *)job->call->scratch + worker * worker_size(state);
    float *columns = (float *)(scratch + by->scratch_size);
    const size_t first = index * FLOAT_COLUMNS;
    product part = job->whole;
    part.columns = at_most(part.columns - first, FLOAT_COLUMNS);
    part.b = transposed(dense_matrix(columns, WEFT_FLOAT32, part.depth));
    part.start = matrix_from(part.start, 0, first);
    part.out = matrix_from(part.out, 0, first);
    for (size_t i = 0; i < part.columns && part.depth > 0; i++) {
        dequantize_column(job->call, columns + i * part.depth, first + i,
                          columns + FLOAT_COLUMNS * part.depth);
    }
    multiply(by, &part, scratch);
}

static weft_status check_groups(const nbits_state *state, const weft_tensor *groups, size_t depth)
{
    for (size_t step = 0; groups != NULL && step < depth; step++) {
        const int64_t block = integer_at(groups, step);
        if (block < 0 || block >= (int64_t)state->blocks) {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "g_idx[%zu] is %" PRId64 ", but there are %zu blocks", step, block,
                              state->blocks);
        }
    }
    return WEFT_OK;
}

static weft_status run_nbits(weft_call *call)
{
    const nbits_state *state = call->state;
    const multiplier *by = &state->product.multiplier;
    const weft_tensor *bias = call->inputs[BIAS];
    product job = {
        .rows = call->outputs[0]->count / state->columns,
        .columns = state->columns,
        .depth = call->inputs[CODES]->count > 0 ? state->depth : 0, /* an empty B stands for 0 */
        .a = dense_matrix(call->inputs[INPUT]->data, WEFT_FLOAT32, state->depth),
        .start = dense_matrix(bias == NULL ? NULL : bias->data, WEFT_FLOAT32, 0),
        .out = dense_matrix(call->outputs[0]->data, WEFT_FLOAT32, state->columns),
        .activation = state->product.activation,
    };
    if (state->product.packed != NULL) {
        job.b = packed_matrix(by, state->product.packed, job.depth);
        job.b_is_packed = true;
        return multiply_parallel(call, by, &job, NULL);
    }
    TRY(check_groups(state, call->inputs[GROUPS], job.depth));
    run_tasks(call, threads_for_cost(call, product_cost(job.rows, job.columns, job.depth)),
              parts_of(job.columns, FLOAT_COLUMNS), multiply_floats, &(float_job){call, job});
    return host->cancelled(call) ? WEFT_ERROR_CANCELLED : WEFT_OK;
}

#define NBITS                                                                                      \
    .op = "MatMulNBits", .last_opset = 1, .required_inputs = 3, .max_inputs = INPUT_COUNT,         \
    .max_outputs = 1, .supports = supports_nbits, .prepare = prepare_nbits,                        \
    .reshape = reshape_nbits, .run = run_nbits

weft_status register_matmul_nbits(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {.domain = MICROSOFT_DOMAIN, NBITS},
        {.domain = "weft", NBITS},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
