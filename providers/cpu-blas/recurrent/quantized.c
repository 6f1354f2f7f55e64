/*
 * What sets com.microsoft's DynamicQuantizeLSTM apart from LSTM: W and R are 8-bit integers, with a
 * scale and a zero point for each direction or for each of its columns.
 *
 * The operator leaves open how X and h become integers. Here each row has a scale of its own, so
 * that rows and frames are as independent of each other as they are in an LSTM.
 */
#include "providers/common/shape.h"
#include "providers/cpu-blas/recurrent/source.h"

static const struct {
    const char *name;
    size_t codes;
    size_t scales;
    size_t zero_points;
} weights[WEIGHT_COUNT] = {
    {"W", INPUT_W, INPUT_W_SCALE, INPUT_W_ZERO_POINT},
    {"R", INPUT_R, INPUT_R_SCALE, INPUT_R_ZERO_POINT},
};

const char *supports_quantized_lstm(const weft_setup *setup)
{
    const weft_node *node = setup->node;
    if (host->input_type(node, INPUT_X) != WEFT_FLOAT32) {
        return host->reason("X is %s, but must be float32",
                            host->type_name(host->input_type(node, INPUT_X)));
    }
    for (size_t i = 0; i < WEIGHT_COUNT; i++) {
        const char *name = weights[i].name;
        const weft_type type = host->input_type(node, weights[i].codes);
        if (type != WEFT_INT8 && type != WEFT_UINT8) {
            return host->reason("%s is %s, but must be int8 or uint8", name, host->type_name(type));
        }
        if (host->input_type(node, weights[i].scales) != WEFT_FLOAT32 ||
            host->input_type(node, weights[i].zero_points) != type) {
            return host->reason("%s needs a float32 %s_scale and a %s_zero_point of type %s", name,
                                name, name, host->type_name(type));
        }
    }
    return check_types(setup, "FaaFiFFFa>F");
}

bool suits_codes(const weft_tensor *factors, const weft_tensor *codes)
{
    const bool by_column = factors->rank == 2 && factors->dims[1] == codes->dims[2];
    return (factors->rank == 1 || by_column) && factors->dims[0] == codes->dims[0];
}

static weft_status check_factors(const weft_call *call, size_t which, size_t input,
                                 const char *kind)
{
    const weft_tensor *codes = call->inputs[weights[which].codes];
    if (suits_codes(call->inputs[input], codes)) {
        return WEFT_OK;
    }
    return host->fail(WEFT_ERROR_ARGUMENT,
                      "%s_%s is %s, but must be [%" PRId64 "] or [%" PRId64 ",%" PRId64 "]",
                      weights[which].name, kind, shown(call->inputs[input]).text, codes->dims[0],
                      codes->dims[0], codes->dims[2]);
}

weft_status check_quantization(const weft_call *call)
{
    for (size_t i = 0; i < WEIGHT_COUNT; i++) {
        TRY(check_factors(call, i, weights[i].scales, "scale"));
        TRY(check_factors(call, i, weights[i].zero_points, "zero_point"));
    }
    return WEFT_OK;
}

weft_status choose_code_format(weight_format *format, weft_node *node, size_t zero_points)
{
    const weft_tensor *given = host->constant(node, zero_points);
    *format = (weight_format){.type = WEFT_INT8, .has_zero_points = given == NULL};
    if (given == NULL) {
        return WEFT_OK;
    }
    const void *data = NULL;
    TRY(host->constant_data(node, zero_points, &data));
    const uint8_t middle = given->type == WEFT_UINT8 ? 128 : 0;
    for (size_t i = 0; i < given->count; i++) {
        format->has_zero_points |= ((const uint8_t *)data)[i] != middle;
    }
    return WEFT_OK;
}

/* The scales or zero points of one direction, as a row with an element for each column. */
static matrix factors_of(const parameter_source *source, size_t part, size_t direction)
{
    const weft_tensor *tensor = source->parts[part];
    const matrix all = {(void *)source->data[part], tensor->type,
                        (ptrdiff_t)(tensor->count / source->matrices), tensor->rank == 2};
    return matrix_from(all, direction, 0);
}

void pack_quantized_gates(const parameter_source *source, size_t direction, char *packed)
{
    const multiplier *by = &source->multiplier;
    const size_t width = by->simd->panel_width;
    const matrix all = dense_matrix(source->data[PART_VALUES], source->parts[PART_VALUES]->type,
                                    source->gates * source->hidden_size);
    for (size_t unit = 0; unit < source->hidden_size; unit += width) {
        for (size_t gate = 0; gate < source->gates; gate++) {
            const size_t column = gate * source->hidden_size + unit;
            const quantized_matrix panel = {
                matrix_from(all, direction * source->depth, column),
                matrix_from(factors_of(source, PART_SCALES, direction), 0, column),
                matrix_from(factors_of(source, PART_ZERO_POINTS, direction), 0, column),
            };
            pack_quantized(by, packed, &panel, source->depth,
                           at_most(source->hidden_size - unit, width));
            packed += width * packed_column_bytes(by, source->depth);
        }
    }
}
