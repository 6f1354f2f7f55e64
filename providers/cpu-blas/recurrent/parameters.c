/* Packs weights, biases and peepholes: once if they are constant, and otherwise in each run. */
#include <stdio.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/source.h"

static const size_t parameter_inputs[PARAMETER_COUNT][SOURCE_PARTS] = {
    [PARAMETER_W] = {INPUT_W, INPUT_W_SCALE, INPUT_W_ZERO_POINT},
    [PARAMETER_R] = {INPUT_R, INPUT_R_SCALE, INPUT_R_ZERO_POINT},
    [PARAMETER_B] = {INPUT_B},
    [PARAMETER_PEEPHOLES] = {INPUT_PEEPHOLES},
};

static size_t part_count(const recurrent_layer *layer, parameter which)
{
    return layer->form.is_quantized && which < WEIGHT_COUNT ? SOURCE_PARTS : 1;
}

/* False if a part is absent or empty, or has a shape that `reshape` is going to report. */
static bool find_shape(const recurrent_layer *layer, parameter which, parameter_source *source)
{
    const bool is_matrix = which < WEIGHT_COUNT;
    const weft_tensor *values = source->parts[PART_VALUES];
    if (values == NULL || values->count == 0 || values->rank != (is_matrix ? 3 : 2)) {
        return false;
    }
    source->is_quantized = part_count(layer, which) > 1;
    const size_t halves = which == PARAMETER_B ? 2 : 1;
    const size_t sums = (size_t)values->dims[source->is_quantized ? 2 : 1];
    source->matrices = halves * (size_t)values->dims[0];
    source->gates = which == PARAMETER_PEEPHOLES ? PEEPHOLE_GATES : layer->form.cell->gates;
    source->hidden_size = sums / (halves * source->gates);
    source->depth = values->count / (size_t)values->dims[0] / sums;
    for (size_t part = PART_SCALES; part < part_count(layer, which); part++) {
        if (source->parts[part] == NULL || !suits_codes(source->parts[part], values)) {
            return false;
        }
    }
    return sums % (halves * source->gates) == 0;
}

static weight_layout layout_of(const parameter_source *source, const recurrent_stage *stage)
{
    return gate_layout(at_most(cell_gates(stage->kind), source->gates), source->hidden_size,
                       source->depth);
}

static size_t packed_bytes(const recurrent_layer *layer, const parameter_source *source)
{
    size_t bytes = 0;
    for (size_t i = 0; i < layer->form.cell->stage_count; i++) {
        const weight_layout layout = layout_of(source, &layer->form.cell->stages[i]);
        if (__builtin_add_overflow(bytes, packed_size(&source->multiplier, &layout), &bytes)) {
            return SIZE_MAX;
        }
    }
    return __builtin_mul_overflow(bytes, source->matrices, &bytes) ? SIZE_MAX : bytes;
}

static void pack_parameter(const recurrent_layer *layer, const parameter_source *source,
                           char *packed)
{
    const weft_type type = source->parts[PART_VALUES]->type;
    const matrix from = dense_matrix(source->data[PART_VALUES], type, source->depth);
    for (size_t i = 0; i < source->matrices; i++) {
        for (size_t j = 0; j < layer->form.cell->stage_count; j++) {
            const recurrent_stage *stage = &layer->form.cell->stages[j];
            const weight_layout layout = layout_of(source, stage);
            if (source->is_quantized) {
                pack_quantized_gates(source, i, packed);
            } else {
                const size_t first = (i * source->gates + stage->first_gate) * source->hidden_size;
                pack_weights(&source->multiplier, packed, matrix_at(from, first, 0), type, &layout);
            }
            packed += packed_size(&source->multiplier, &layout);
        }
    }
}

multiplier parameter_multiplier(const recurrent_layer *layer, parameter which, size_t depth)
{
    if (which >= WEIGHT_COUNT) {
        return layer->multiplier;
    }
    const multiplier *by = &layer->by_weights[which];
    return layer->form.is_quantized ? quantized_multiplier(by->simd, by->format, depth) : *by;
}

typedef struct constant_parameter {
    const recurrent_layer *layer;
    weft_node *node;
    parameter which;
    parameter_source source;
} constant_parameter;

static weft_status pack_constant(void *user, void *packed)
{
    constant_parameter *constant = user;
    for (size_t part = 0; part < part_count(constant->layer, constant->which); part++) {
        TRY(host->constant_data(constant->node, parameter_inputs[constant->which][part],
                                &constant->source.data[part]));
    }
    pack_parameter(constant->layer, &constant->source, packed);
    return WEFT_OK;
}

static weft_status share_parameter(recurrent_layer *layer, weft_node *node, parameter which)
{
    const size_t *inputs = parameter_inputs[which];
    constant_parameter constant = {.layer = layer, .node = node, .which = which};
    parameter_source *source = &constant.source;
    uint32_t input_set = 0;
    for (size_t part = 0; part < part_count(layer, which); part++) {
        source->parts[part] = host->constant(node, inputs[part]);
        input_set |= WEFT_INPUT(inputs[part]);
    }
    if (!find_shape(layer, which, source)) {
        return WEFT_OK;
    }
    if (which < WEIGHT_COUNT && !layer->form.is_quantized) {
        narrow_multiplier(&layer->by_weights[which], node, inputs[PART_VALUES], source->depth,
                          source->gates * source->hidden_size);
    }
    source->multiplier = parameter_multiplier(layer, which, source->depth);
    const size_t bytes = packed_bytes(layer, source);
    if (bytes == SIZE_MAX) {
        return host->fail(WEFT_ERROR_MEMORY, "input %zu is too large to pack", inputs[PART_VALUES]);
    }
    char name[192];
    (void)snprintf(name, sizeof(name), "%zu gates of %zu by %zu in %zu stages, %s", source->gates,
                   source->depth, source->hidden_size, layer->form.cell->stage_count,
                   name_of_format(&source->multiplier.format).text);
    TRY(host->shared_pack(node, name, input_set, bytes, pack_constant, &constant,
                          &layer->packed[which]));
    host->drop_constant(node, inputs[PART_VALUES]);
    return WEFT_OK;
}

weft_status share_parameters(recurrent_layer *layer, weft_node *node)
{
    for (parameter which = 0; which < WEIGHT_COUNT; which++) {
        layer->by_weights[which] = layer->multiplier;
        if (layer->form.is_quantized) {
            TRY(choose_code_format(&layer->by_weights[which].format, node,
                                   parameter_inputs[which][PART_ZERO_POINTS]));
        }
    }
    for (parameter which = 0; which < PARAMETER_COUNT; which++) {
        TRY(share_parameter(layer, node, which));
    }
    return WEFT_OK;
}

/* False unless the parameter is there and has yet to be packed. */
static bool find_unpacked(const weft_call *call, parameter which, parameter_source *source)
{
    const recurrent_layer *layer = call->state;
    if (layer->packed[which] != NULL ||
        (which == PARAMETER_PEEPHOLES && !layer->form.cell->has_memory)) {
        return false;
    }
    *source = (parameter_source){0};
    for (size_t part = 0; part < part_count(layer, which); part++) {
        const weft_tensor *input = call->inputs[parameter_inputs[which][part]];
        source->parts[part] = input;
        source->data[part] = input == NULL ? NULL : input->data;
    }
    if (!find_shape(layer, which, source)) {
        return false;
    }
    source->multiplier = parameter_multiplier(layer, which, source->depth);
    return true;
}

size_t parameter_scratch_size(const weft_call *call, parameter which)
{
    parameter_source source;
    return find_unpacked(call, which, &source) ? packed_bytes(call->state, &source) : 0;
}

const void *packed_parameter(const weft_call *call, parameter which, void *scratch)
{
    const recurrent_layer *layer = call->state;
    parameter_source source;
    if (!find_unpacked(call, which, &source)) {
        return layer->packed[which];
    }
    pack_parameter(layer, &source, scratch);
    return scratch;
}
