#include "providers/cpu-blas/recurrent/workspace.h"

#include <string.h>

#include "providers/cpu-blas/ops/shape.h"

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

static size_t lay_out(workspace *work, const weft_call *call, void *memory)
{
    const recurrent_layer *layer = call->state;
    const multiplier *by = &layer->multiplier;
    const weft_tensor *x = call->inputs[INPUT_X];
    work->call = call;
    work->layer = layer;
    work->frames = (size_t)x->dims[layer->batch_first];
    work->batch = (size_t)x->dims[!layer->batch_first];
    work->features = (size_t)x->dims[2];
    work->hidden_size = (size_t)call->inputs[INPUT_R]->dims[2];
    work->units = packed_columns(by, work->hidden_size);
    size_t chunk_frames = by->simd->block_rows / work->batch;
    work->chunk_rows = work->batch * at_most(work->frames, chunk_frames == 0 ? 1 : chunk_frames);

    carver from = {memory, 0};
    work->sequence = carve(&from, 1, work->batch, sizeof(size_t));
    work->running = carve(&from, 1, work->frames + 1, sizeof(size_t));
    for (size_t i = 0; i < COUNT_OF(work->packing); i++) {
        weight_layout layout = recurrent_weight_layout(layer->cell, call->inputs[INPUT_W + i]);
        size_t count = layer->packed[i] == NULL ? layer->directions : 0;
        work->packing[i] = carve(&from, count, packed_size(by, &layout), element_size(by->type));
    }
    const size_t sums = layer->cell->gates * work->units;
    for (size_t i = 0; i < layer->directions; i++) {
        direction_memory *direction = &work->directions[i];
        direction->bias = carve_matrix(&from, by->type, 2, sums);
        direction->peepholes = carve_matrix(&from, by->type, 1, PEEPHOLE_GATES * work->units);
        direction->hidden[0] = carve_matrix(&from, by->type, work->batch, work->units);
        direction->hidden[1] = carve_matrix(&from, by->type, work->batch, work->units);
        direction->cell = carve_matrix(&from, by->type, work->batch, work->units);
        direction->sums = carve_matrix(&from, by->type, work->chunk_rows, sums);
    }
    work->inputs = carve_matrix(&from, by->type, call->threads * work->chunk_rows, work->features);
    work->products = carve(&from, 1, call->threads, by->scratch_size);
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
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "sequence_lens[%zu] is %" PRId64 ", but the input has %zu frames, so "
                              "it must be from 0 to %zu",
                              i, (int64_t)length, work->frames, work->frames);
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

/* Interleaves `gates` vectors of the hidden size, which begin at element `first` of an input. */
static void interleave(const workspace *work, matrix to, const weft_tensor *from, size_t first,
                       size_t gates)
{
    const simd_table *simd = work->layer->multiplier.simd;
    const size_t width = simd->panel_width;
    const size_t whole = work->hidden_size / width;
    clear_matrix(to, 1, gates * work->units);
    for (size_t gate = 0; from != NULL && gate < gates; gate++) {
        matrix source = dense_matrix(from->data, from->type, width);
        source = matrix_from(source, 0, first + gate * work->hidden_size);
        matrix panels = matrix_from(dense_matrix(to.data, to.type, gates * width), 0, gate * width);
        copy_matrix(simd, panels, source, whole, width);
        if (whole * width < work->hidden_size) {
            copy_matrix(simd, matrix_from(panels, whole, 0), matrix_from(source, whole, 0), 1,
                        work->hidden_size - whole * width);
        }
    }
}

/* The first row of `bias` becomes the sum of the input's two halves. */
static void load_bias(const workspace *work, matrix bias, size_t direction)
{
    const size_t gates = work->layer->cell->gates;
    const size_t half = gates * work->hidden_size;
    const matrix second = matrix_from(bias, 1, 0);
    interleave(work, bias, work->call->inputs[INPUT_B], 2 * direction * half, gates);
    interleave(work, second, work->call->inputs[INPUT_B], (2 * direction + 1) * half, gates);
    if (bias.type == WEFT_FLOAT32) {
        simd_binary_fn *add = work->layer->multiplier.simd->binary[SIMD_ADD];
        add(bias.data, bias.data, 1, second.data, 1, gates * work->units);
        return;
    }
    for (size_t i = 0; i < gates * work->units; i++) {
        ((double *)bias.data)[i] += ((const double *)second.data)[i];
    }
}

/* One direction of an initial or final state, with a row for each place in the batch. */
static matrix state_rows(const workspace *work, const weft_tensor *state, size_t direction)
{
    const bool batch_first = work->layer->batch_first;
    ptrdiff_t offset = (ptrdiff_t)direction * state->strides[batch_first];
    return (matrix){element_at(state->data, offset, state->type), state->type,
                    state->strides[!batch_first], state->strides[2]};
}

static void load_state(const workspace *work, matrix to, const weft_tensor *state, size_t direction)
{
    clear_matrix(to, work->batch, work->units);
    for (size_t row = 0; state != NULL && row < work->batch; row++) {
        matrix from = matrix_from(state_rows(work, state, direction), work->sequence[row], 0);
        copy_matrix(work->layer->multiplier.simd, matrix_from(to, row, 0), from, 1,
                    work->hidden_size);
    }
}

static void load_weights(workspace *work, size_t which)
{
    const recurrent_layer *layer = work->layer;
    const weft_tensor *weights = work->call->inputs[INPUT_W + which];
    const weight_layout layout = recurrent_weight_layout(layer->cell, weights);
    const void *packed = layer->packed[which];
    if (packed == NULL) {
        packed = work->packing[which];
        if (weights->count > 0) {
            pack_weights(&layer->multiplier, work->packing[which], weights->data, weights->type,
                         &layout);
        }
    }
    const matrix all = packed_matrix(&layer->multiplier, packed, layout.depth);
    for (size_t i = 0; i < layer->directions; i++) {
        work->directions[i].weights[which] =
            matrix_from(all, 0, i * layer->cell->gates * work->units);
    }
}

weft_status open_workspace(workspace *work, const weft_call *call)
{
    lay_out(work, call, call->scratch);
    TRY(sort_sequences(work));
    load_weights(work, 0);
    load_weights(work, 1);
    const recurrent_layer *layer = work->layer;
    for (size_t i = 0; i < layer->directions; i++) {
        direction_memory *direction = &work->directions[i];
        direction->reverses = layer->reverses || i == 1;
        load_bias(work, direction->bias, i);
        direction->bias.row_stride = 0;

        /* In reverse a row joins at its own last frame, which may be odd or even. */
        load_state(work, direction->hidden[0], call->inputs[INPUT_INITIAL_HIDDEN], i);
        if (direction->reverses) {
            load_state(work, direction->hidden[1], call->inputs[INPUT_INITIAL_HIDDEN], i);
        }
        if (layer->cell->has_memory) {
            load_state(work, direction->cell, call->inputs[INPUT_INITIAL_CELL], i);
        }
        if (layer->cell->has_memory && call->inputs[INPUT_PEEPHOLES] != NULL) {
            interleave(work, direction->peepholes, call->inputs[INPUT_PEEPHOLES],
                       i * PEEPHOLE_GATES * work->hidden_size, PEEPHOLE_GATES);
        } else {
            direction->peepholes.data = NULL;
        }
    }
    return WEFT_OK;
}

matrix input_frame(const workspace *work, size_t frame)
{
    const weft_tensor *x = work->call->inputs[INPUT_X];
    const bool batch_first = work->layer->batch_first;
    ptrdiff_t offset = (ptrdiff_t)frame * x->strides[batch_first];
    return (matrix){element_at(x->data, offset, x->type), x->type, x->strides[!batch_first],
                    x->strides[2]};
}

matrix output_frame(const workspace *work, size_t frame, size_t direction)
{
    const weft_tensor *y = work->call->outputs[OUTPUT_Y];
    const int64_t *strides = y->strides + work->layer->batch_first;
    ptrdiff_t offset = (ptrdiff_t)frame * strides[0] + (ptrdiff_t)direction * strides[1];
    return (matrix){element_at(y->data, offset, y->type), y->type,
                    y->strides[work->layer->batch_first ? 0 : 2], 1};
}

static void store_state(const workspace *work, const weft_tensor *state, size_t direction,
                        size_t row, matrix from)
{
    if (state != NULL) {
        matrix to = matrix_from(state_rows(work, state, direction), work->sequence[row], 0);
        copy_matrix(work->layer->multiplier.simd, to, matrix_from(from, row, 0), 1,
                    work->hidden_size);
    }
}

void close_workspace(const workspace *work)
{
    weft_tensor *const *outputs = work->call->outputs;
    for (size_t i = 0; i < work->layer->directions; i++) {
        const direction_memory *direction = &work->directions[i];
        for (size_t row = 0; row < work->batch; row++) {
            const size_t sequence = work->sequence[row];
            const size_t length = length_of(work, sequence);
            matrix hidden = direction->hidden[direction->reverses ? 0 : length % 2];
            store_state(work, outputs[OUTPUT_FINAL_HIDDEN], i, row, hidden);
            if (work->layer->cell->has_memory) {
                store_state(work, outputs[OUTPUT_FINAL_CELL], i, row, direction->cell);
            }
            for (size_t frame = length; outputs[OUTPUT_Y] != NULL && frame < work->frames;
                 frame++) {
                clear_matrix(matrix_from(output_frame(work, frame, i), sequence, 0), 1,
                             work->hidden_size);
            }
        }
    }
}
