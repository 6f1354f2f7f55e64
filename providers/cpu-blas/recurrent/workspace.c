#include "providers/cpu-blas/recurrent/workspace.h"

#include <string.h>

#include "providers/common/shape.h"

/* Hands out parts of the scratch. With no memory it only adds up their sizes. */
typedef struct carver {
    char *memory;
    size_t used; /* SIZE_MAX once it has overflowed */
} carver;

static void *carve(carver *from, size_t rows, size_t columns, size_t size)
{
    void *part = from->memory == NULL ? NULL : from->memory + from->used;
    size_t bytes = 0;
    if (__builtin_mul_overflow(rows, columns, &bytes) ||
        __builtin_mul_overflow(bytes, size, &bytes) || bytes > PTRDIFF_MAX ||
        __builtin_add_overflow(from->used, round_up(bytes, 64), &from->used)) {
        from->used = SIZE_MAX;
    }
    return part;
}

/* A cache line more in each row keeps the rows of a tile out of each other's cache sets. */
static matrix carve_matrix(carver *from, weft_type type, size_t rows, size_t columns)
{
    size_t stride = round_up(columns, 16) + 16;
    return dense_matrix(carve(from, rows, stride, element_size(type)), type, stride);
}

static size_t depth_of(const workspace *work, parameter which)
{
    return which == PARAMETER_W ? work->features : work->hidden_size;
}

static void find_multipliers(workspace *work)
{
    work->product_bytes = 0;
    for (parameter which = 0; which < WEIGHT_COUNT; which++) {
        work->by_weights[which] = parameter_multiplier(work->layer, which, depth_of(work, which));
        if (work->by_weights[which].scratch_size > work->product_bytes) {
            work->product_bytes = work->by_weights[which].scratch_size;
        }
    }
}

static size_t lay_out(workspace *work, const weft_call *call, void *memory)
{
    const recurrent_layer *layer = call->state;
    const multiplier *by = &layer->multiplier;
    const weft_tensor *x = call->inputs[INPUT_X];
    work->call = call;
    work->layer = layer;
    work->frames = (size_t)x->dims[layer->form.batch_first];
    work->batch = (size_t)x->dims[!layer->form.batch_first];
    work->features = (size_t)x->dims[2];
    work->hidden_size = (size_t)hidden_size_of(call, &layer->form);
    work->units = packed_columns(by, work->hidden_size);
    find_multipliers(work);
    divide_work(work);
    work->share_rows = parts_of(work->batch, work->shares);
    const size_t chunk_frames = by->simd->block_rows / work->share_rows;
    work->chunk_rows =
        work->share_rows * at_most(work->frames, chunk_frames == 0 ? 1 : chunk_frames);

    carver from = {memory, 0};
    work->sequence = carve(&from, 1, work->batch, sizeof(size_t));
    work->running = carve(&from, 1, work->frames + 1, sizeof(size_t));
    for (parameter which = 0; which < PARAMETER_COUNT; which++) {
        work->packing[which] = carve(&from, 1, 1, parameter_scratch_size(call, which));
    }
    const size_t rows = work->shares * work->share_rows;
    const size_t sums = layer->form.cell->gates * work->units;
    for (size_t i = 0; i < layer->form.directions; i++) {
        direction_memory *direction = &work->directions[i];
        direction->hidden[0] = carve_matrix(&from, by->type, rows, work->units);
        direction->hidden[1] = carve_matrix(&from, by->type, rows, work->units);
        direction->memory = carve_matrix(&from, by->type, rows, work->units);
        direction->staged = carve_matrix(&from, by->type, rows, work->units);
        direction->input_sums =
            carve_matrix(&from, by->type, work->shares * work->chunk_rows, sums);
        direction->state_sums = carve_matrix(&from, by->type, rows, sums);
    }
    work->inputs = carve_matrix(&from, by->type, work->threads * work->chunk_rows, work->features);
    work->products = carve(&from, 1, work->threads, work->product_bytes);
    return from.used;
}

size_t recurrent_scratch_size(const weft_call *call)
{
    workspace work;
    return lay_out(&work, call, NULL);
}

static size_t length_of(const workspace *work, size_t sequence)
{
    const weft_tensor *lengths = work->call->inputs[INPUT_LENGTHS];
    return lengths == NULL ? work->frames : (size_t)integer_at(lengths, sequence);
}

/* A counting sort, longest first, which leaves the count of running rows for each frame. */
static weft_status sort_sequences(workspace *work)
{
    size_t *running = work->running;
    memset(running, 0, (work->frames + 1) * sizeof(size_t));
    work->longest = 0;
    for (size_t i = 0; i < work->batch; i++) {
        size_t length = length_of(work, i);
        if (length > work->frames) {
            return fail_length(i, (int64_t)length, work->frames);
        }
        running[length]++;
        work->longest = length > work->longest ? length : work->longest;
    }
    for (size_t frame = work->longest; frame > 0; frame--) {
        running[frame - 1] += running[frame];
    }
    /* Each count is now of the rows at least that long, and will be of those that are longer. */
    for (size_t i = work->batch; i > 0; i--) {
        work->sequence[--running[length_of(work, i - 1)]] = i - 1;
    }
    return WEFT_OK;
}

/* One direction of an initial or final state, with a row for each place in the batch. */
static matrix state_rows(const workspace *work, const weft_tensor *state, size_t direction)
{
    const bool batch_first = work->layer->form.batch_first;
    ptrdiff_t offset = (ptrdiff_t)direction * state->strides[batch_first];
    return (matrix){element_at(state->data, offset, state->type), state->type,
                    state->strides[!batch_first], state->strides[2]};
}

static size_t row_of(const workspace *work, size_t rank)
{
    return rank % work->shares * work->share_rows + rank / work->shares;
}

static void load_state(const workspace *work, matrix to, const weft_tensor *state, size_t direction)
{
    clear_matrix(to, work->shares * work->share_rows, work->units);
    for (size_t rank = 0; state != NULL && rank < work->batch; rank++) {
        matrix from = matrix_from(state_rows(work, state, direction), work->sequence[rank], 0);
        copy_matrix(work->layer->multiplier.simd, matrix_from(to, row_of(work, rank), 0), from, 1,
                    work->hidden_size);
    }
}

static void load_weights(workspace *work, parameter which, const void *packed)
{
    const recurrent_cell *cell = work->layer->form.cell;
    const multiplier *by = &work->by_weights[which];
    matrix bytes = dense_matrix(packed, WEFT_UINT8, 0);
    for (size_t i = 0; i < work->layer->form.directions; i++) {
        for (size_t stage = 0; stage < cell->stage_count; stage++) {
            const weight_layout layout = gate_layout(cell_gates(cell->stages[stage].kind),
                                                     work->hidden_size, depth_of(work, which));
            work->directions[i].weights[which][stage] = packed_matrix(by, bytes.data, layout.depth);
            bytes = matrix_from(bytes, 0, packed_size(by, &layout));
        }
    }
}

static void load_parameters(workspace *work)
{
    const multiplier *by = &work->layer->multiplier;
    const void *packed[PARAMETER_COUNT];
    for (parameter which = 0; which < PARAMETER_COUNT; which++) {
        packed[which] = packed_parameter(work->call, which, work->packing[which]);
    }
    load_weights(work, PARAMETER_W, packed[PARAMETER_W]);
    load_weights(work, PARAMETER_R, packed[PARAMETER_R]);
    const matrix biases = dense_matrix(packed[PARAMETER_B], by->type, 0);
    const matrix peepholes = dense_matrix(packed[PARAMETER_PEEPHOLES], by->type, 0);
    const size_t sums = work->layer->form.cell->gates * work->units;
    for (size_t i = 0; i < work->layer->form.directions; i++) {
        direction_memory *direction = &work->directions[i];
        for (size_t j = 0; j < WEIGHT_COUNT; j++) {
            direction->biases[j] = matrix_from(biases, 0, (2 * i + j) * sums);
        }
        direction->peepholes = matrix_from(peepholes, 0, i * PEEPHOLE_GATES * work->units);
    }
}

weft_status open_workspace(workspace *work, const weft_call *call)
{
    lay_out(work, call, call->scratch);
    TRY(sort_sequences(work));
    load_parameters(work);
    const recurrent_layer *layer = work->layer;
    for (size_t i = 0; i < layer->form.directions; i++) {
        direction_memory *direction = &work->directions[i];
        direction->reverses = layer->form.reverses || i == 1;

        /* In reverse a row joins at its own last frame, which may be odd or even. */
        load_state(work, direction->hidden[0], call->inputs[INPUT_INITIAL_HIDDEN], i);
        if (direction->reverses) {
            load_state(work, direction->hidden[1], call->inputs[INPUT_INITIAL_HIDDEN], i);
        }
        if (layer->form.cell->has_memory) {
            load_state(work, direction->memory, call->inputs[INPUT_INITIAL_CELL], i);
        }
    }
    return WEFT_OK;
}

matrix input_frame(const workspace *work, size_t frame)
{
    const weft_tensor *x = work->call->inputs[INPUT_X];
    const bool batch_first = work->layer->form.batch_first;
    ptrdiff_t offset = (ptrdiff_t)frame * x->strides[batch_first];
    return (matrix){element_at(x->data, offset, x->type), x->type, x->strides[!batch_first],
                    x->strides[2]};
}

matrix output_frame(const workspace *work, size_t frame, size_t direction)
{
    const weft_tensor *y = work->call->outputs[OUTPUT_Y];
    const int64_t *strides = y->strides + work->layer->form.batch_first;
    ptrdiff_t offset = (ptrdiff_t)frame * strides[0] + (ptrdiff_t)direction * strides[1];
    return (matrix){element_at(y->data, offset, y->type), y->type,
                    y->strides[work->layer->form.batch_first ? 0 : 2], 1};
}

static void store_state(const workspace *work, const weft_tensor *state, size_t direction,
                        size_t rank, matrix from)
{
    if (state != NULL) {
        matrix to = matrix_from(state_rows(work, state, direction), work->sequence[rank], 0);
        copy_matrix(work->layer->multiplier.simd, to, matrix_from(from, row_of(work, rank), 0), 1,
                    work->hidden_size);
    }
}

void close_workspace(const workspace *work)
{
    weft_tensor *const *outputs = work->call->outputs;
    for (size_t i = 0; i < work->layer->form.directions; i++) {
        const direction_memory *direction = &work->directions[i];
        for (size_t rank = 0; rank < work->batch; rank++) {
            const size_t sequence = work->sequence[rank];
            const size_t length = length_of(work, sequence);
            matrix hidden = direction->hidden[direction->reverses ? 0 : length % 2];
            store_state(work, outputs[OUTPUT_FINAL_HIDDEN], i, rank, hidden);
            if (work->layer->form.cell->has_memory) {
                store_state(work, outputs[OUTPUT_FINAL_CELL], i, rank, direction->memory);
            }
            for (size_t frame = length; outputs[OUTPUT_Y] != NULL && frame < work->frames;
                 frame++) {
                clear_matrix(matrix_from(output_frame(work, frame, i), sequence, 0), 1,
                             work->hidden_size);
            }
        }
    }
}
