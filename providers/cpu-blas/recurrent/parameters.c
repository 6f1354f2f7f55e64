/* Packs weights, biases and peepholes: once if they are constant, and otherwise in each run. */
#include <stdio.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/recurrent.h"

static const size_t parameter_inputs[PARAMETER_COUNT] = {INPUT_W, INPUT_R, INPUT_B,
                                                         INPUT_PEEPHOLES};

/* Each parameter is a row of matrices, stored as columns by depth. A vector has a depth of 1. */
typedef struct parameter_shape {
    size_t matrices; /* one a direction, but B has that of W and then that of R */
    size_t gates;
    size_t hidden_size;
    size_t depth;
} parameter_shape;

/* False if the tensor is absent or empty, or has a shape that `reshape` is going to report. */
static bool find_shape(const recurrent_cell *cell, parameter which, const weft_tensor *tensor,
                       parameter_shape *shape)
{
    const bool is_matrix = which == PARAMETER_W || which == PARAMETER_R;
    if (tensor == NULL || tensor->count == 0 || tensor->rank != (is_matrix ? 3 : 2)) {
        return false;
    }
    const size_t halves = which == PARAMETER_B ? 2 : 1;
    shape->matrices = halves * (size_t)tensor->dims[0];
    shape->gates = which == PARAMETER_PEEPHOLES ? PEEPHOLE_GATES : cell->gates;
    shape->hidden_size = (size_t)tensor->dims[1] / (halves * shape->gates);
    shape->depth = is_matrix ? (size_t)tensor->dims[2] : 1;
    return (size_t)tensor->dims[1] % (halves * shape->gates) == 0;
}

static size_t packed_bytes(const multiplier *by, const parameter_shape *shape)
{
    size_t bytes = shape->matrices * shape->gates * shape->depth; /* at most the tensor's count */
    if (__builtin_mul_overflow(bytes, packed_columns(by, shape->hidden_size), &bytes) ||
        __builtin_mul_overflow(bytes, element_size(by->type), &bytes)) {
        return SIZE_MAX;
    }
    return bytes;
}

static void pack_parameter(const recurrent_layer *layer, const parameter_shape *shape, void *packed,
                           const void *data, weft_type type)
{
    const multiplier *by = &layer->multiplier;
    const size_t units = packed_columns(by, shape->hidden_size);
    const matrix from = {(void *)data, type, 1, (ptrdiff_t)shape->depth};
    const matrix to = packed_matrix(by, packed, shape->depth);
    for (size_t i = 0; i < shape->matrices; i++) {
        for (size_t j = 0; j < layer->cell->stage_count; j++) {
            const recurrent_stage *stage = &layer->cell->stages[j];
            const size_t first = i * shape->gates + stage->first_gate;
            const size_t gates = at_most(cell_gates(stage->kind), shape->gates);
            const weight_layout layout = {1, shape->depth, gates * shape->hidden_size, true, gates};
            pack_weights(by, matrix_at(to, 0, first * units),
                         matrix_at(from, 0, first * shape->hidden_size), type, &layout);
        }
    }
}

typedef struct constant_parameter {
    const recurrent_layer *layer;
    weft_node *node;
    size_t input;
    parameter_shape shape;
} constant_parameter;

static weft_status pack_constant(void *user, void *packed)
{
    const constant_parameter *constant = user;
    const void *data = NULL;
    TRY(host->constant_data(constant->node, constant->input, &data));
    pack_parameter(constant->layer, &constant->shape, packed, data,
                   host->input_type(constant->node, constant->input));
    return WEFT_OK;
}

weft_status share_parameters(recurrent_layer *layer, weft_node *node)
{
    for (parameter which = 0; which < PARAMETER_COUNT; which++) {
        constant_parameter constant = {
            .layer = layer, .node = node, .input = parameter_inputs[which]};
        if (!find_shape(layer->cell, which, host->constant(node, constant.input),
                        &constant.shape)) {
            continue;
        }
        const size_t bytes = packed_bytes(&layer->multiplier, &constant.shape);
        if (bytes == SIZE_MAX) {
            return host->fail(WEFT_ERROR_MEMORY, "input %zu is too large to pack", constant.input);
        }
        char name[128];
        (void)snprintf(name, sizeof(name), "%zu gates of %zu by %zu in %zu stages",
                       constant.shape.gates, constant.shape.depth, constant.shape.hidden_size,
                       layer->cell->stage_count);
        TRY(host->shared_pack(node, name, WEFT_INPUT(constant.input), bytes, pack_constant,
                              &constant, &layer->packed[which]));
        host->drop_constant(node, constant.input);
    }
    return WEFT_OK;
}

/* The input, if it is there and has yet to be packed. */
static const weft_tensor *unpacked_input(const weft_call *call, parameter which,
                                         parameter_shape *shape)
{
    const recurrent_layer *layer = call->state;
    const size_t input = parameter_inputs[which];
    if (layer->packed[which] != NULL ||
        (which == PARAMETER_PEEPHOLES && !layer->cell->has_memory)) {
        return NULL;
    }
    return find_shape(layer->cell, which, call->inputs[input], shape) ? call->inputs[input] : NULL;
}

size_t parameter_scratch_size(const weft_call *call, parameter which)
{
    const recurrent_layer *layer = call->state;
    parameter_shape shape;
    return unpacked_input(call, which, &shape) == NULL ? 0
                                                       : packed_bytes(&layer->multiplier, &shape);
}

const void *packed_parameter(const weft_call *call, parameter which, void *scratch)
{
    const recurrent_layer *layer = call->state;
    parameter_shape shape;
    const weft_tensor *tensor = unpacked_input(call, which, &shape);
    if (tensor == NULL) {
        return layer->packed[which];
    }
    pack_parameter(layer, &shape, scratch, tensor->data, tensor->type);
    return scratch;
}
