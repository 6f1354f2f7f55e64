/*
 * Gathers that dequantise only what they pick: com.microsoft's GatherBlockQuantized, and the core's
 * fusion of DequantizeLinear with Gather.
 */
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/matrix.h"
#include "providers/cpu-blas/ops/indexing.h"
#include "providers/cpu-blas/quantized/operators.h"
#include "providers/cpu-blas/quantized/scaling.h"

enum {
    TABLE,
    PICKS,
    SCALES,
    ZERO_POINTS
};

typedef struct gather_state {
    bool is_microsoft;
    int64_t gather_axis;
    int64_t quantize_axis;
    int64_t block_size;
    size_t bits; /* of the codes that share a uint8, or 0 if none do */
} gather_state;

typedef struct coded_table {
    weft_tensor shape; /* of the numbers */
    number_array codes;
    scaling by;
} coded_table;

static const char *supports_blocks(const weft_setup *setup)
{
    const weft_type codes = host->input_type(setup->node, TABLE);
    const char *problem = check_types(setup, "ciFc>F");
    if (problem == NULL && !is_byte_code(codes) && !is_small(codes)) {
        problem =
            host->reason("input 0 is %s, but must have 8 bits or fewer", host->type_name(codes));
    }
    return problem != NULL ? problem : check_zero_point_type(setup->node, ZERO_POINTS, codes);
}

static weft_status prepare_blocks(weft_setup *setup)
{
    const weft_node *node = setup->node;
    gather_state state = {
        .is_microsoft = strcmp(host->node_domain(node), MICROSOFT_DOMAIN) == 0,
        .gather_axis = host->attribute_int(node, "gather_axis", 0),
        .quantize_axis = host->attribute_int(node, "quantize_axis", 1),
        .block_size = host->attribute_int(node, "block_size", 128),
    };
    if (state.is_microsoft && state.block_size == 0) {
        state.block_size = INT64_MAX;
    }
    if (state.is_microsoft && host->input_type(node, TABLE) == WEFT_UINT8) {
        const int64_t bits = host->attribute_int(node, "bits", 4);
        if (bits != 2 && bits != 4 && bits != 8) {
            return host->fail(WEFT_ERROR_MODEL, "bits is %" PRId64 ", but must be 2, 4 or 8", bits);
        }
        state.bits = (size_t)bits;
    }
    return keep_state(setup, &state, sizeof state);
}

static weft_status add_packed_zero_points(const weft_call *call, coded_table *table)
{
    const gather_state *state = call->state;
    const weft_tensor *zero_points = call->inputs[ZERO_POINTS];
    weft_tensor wanted = *call->inputs[SCALES];
    if (wanted.rank != table->shape.rank) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the scales are %s, but need the data's rank of %d",
                          shown(&wanted).text, table->shape.rank);
    }
    const size_t length = (size_t)wanted.dims[wanted.rank - 1];
    wanted.dims[wanted.rank - 1] = (int64_t)parts_of(length, 8 / state->bits);
    if (zero_points != NULL && !same_shape(zero_points, &wanted)) {
        return host->fail(WEFT_ERROR_ARGUMENT, "the zero points are %s, but must be %s",
                          shown(zero_points).text, shown(&wanted).text);
    }
    table->by.zero_points = packed_numbers_of(zero_points, state->bits, length);
    return WEFT_OK;
}

static weft_status read_table(const weft_call *call, coded_table *table)
{
    const gather_state *state = call->state;
    const weft_tensor *data = call->inputs[TABLE];
    TRY(check_axis(state->gather_axis, data->rank));
    table->shape = *data;
    table->codes = numbers_of(data);
    if (state->bits != 0) {
        int64_t *length = &table->shape.dims[data->rank - 1];
        if (__builtin_mul_overflow(*length, 8 / state->bits, length)) {
            return host->fail(WEFT_ERROR_ARGUMENT, "data of %s is too large", shown(data).text);
        }
        table->codes = packed_numbers_of(data, state->bits, (size_t)*length);
    }
    TRY(find_scaling(&table->by, simd_of(call), &table->shape, call->inputs[SCALES],
                     state->quantize_axis, state->block_size));
    return state->bits != 0
               ? add_packed_zero_points(call, table)
               : add_zero_points(&table->by, call->inputs[SCALES], call->inputs[ZERO_POINTS]);
}

static weft_status reshape_blocks(weft_call *call)
{
    const gather_state *state = call->state;
    coded_table table;
    TRY(read_table(call, &table));
    return picked_shape(&(index_rule){INDEX_SLICES, state->gather_axis}, &table.shape,
                        call->inputs[PICKS], call->outputs[0]);
}

static weft_status run_gather(weft_call *call)
{
    const gather_state *state = call->state;
    const weft_tensor *picks = call->inputs[PICKS];
    const weft_tensor *out = call->outputs[0];
    coded_table table;
    TRY(read_table(call, &table));
    const int32_t axis = from_front(state->gather_axis, table.shape.rank);
    const int64_t size = table.shape.dims[axis];
    const size_t slice = count_between(&table.shape, axis + 1, table.shape.rank);
    for (size_t i = 0; i < out->count / slice; i++) {
        const strip to = strip_from((strip){out->data, out->type, 1}, i * slice);
        const int64_t pick = integer_at(picks, i % picks->count);
        if (pick >= -size && pick < size) {
            const size_t row = i / picks->count * (size_t)size + (size_t)((pick + size) % size);
            dequantize_elements(&table.by, to, &table.codes, row * slice, slice);
        } else if (state->is_microsoft) {
            memset(to.data, 0, slice * element_size(to.type));
        } else {
            return host->fail(WEFT_ERROR_ARGUMENT,
                              "index %" PRId64 " is out of range for an axis of size %" PRId64,
                              pick, size);
        }
    }
    return WEFT_OK;
}

#define GATHER                                                                                     \
    .last_opset = 1, .required_inputs = 3, .max_inputs = 4, .max_outputs = 1,                      \
    .supports = supports_blocks, .prepare = prepare_blocks, .reshape = reshape_blocks,             \
    .run = run_gather

weft_status register_quantized_gather(weft_registry *registry)
{
    static const weft_kernel kernels[] = {
        {.domain = MICROSOFT_DOMAIN, .op = "GatherBlockQuantized", GATHER},
        {.domain = "weft", .op = "QuantizedGather", GATHER},
    };
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
