/* The operators on the bits of integers, and BitCast. */
#include <string.h>

#include "providers/cpu-blas/ops/elementwise.h"
#include "providers/cpu-blas/ops/ops.h"

BINARY_ROW(and_bits, uint64_t, uint64_t, (x & y))
BINARY_ROW(or_bits, uint64_t, uint64_t, x | y)
BINARY_ROW(xor_bits, uint64_t, uint64_t, x ^ y)
UNARY_ROW(not_bits, uint64_t, uint64_t, ~x)
BINARY_ROW(shift_left, uint64_t, uint64_t, y < 64 ? x << y : 0)
BINARY_ROW(shift_right, uint64_t, uint64_t, y < 64 ? x >> y : 0)

static const char *supports_bitwise(const weft_setup *setup)
{
    return check_types(setup, "Z>Z");
}

static weft_status keep_row(weft_setup *setup, row_fn *compute)
{
    const formula_rows rows = {.int64 = compute, .uint64 = compute};
    const elementwise plan = elementwise_of(&rows, wide_type(host->input_type(setup->node, 0)));
    return keep_state(setup, &plan, sizeof plan);
}

static weft_status prepare_bitwise(weft_setup *setup)
{
    return keep_row(setup, *(row_fn *const *)setup->data);
}

static weft_status prepare_shift(weft_setup *setup)
{
    size_t direction = 0;
    if (host->attribute_string(setup->node, "direction", NULL) == NULL) {
        return host->fail(WEFT_ERROR_MODEL, "it lacks the attribute direction");
    }
    TRY(read_choice(setup->node, "direction", "LEFT|RIGHT", &direction));
    return keep_row(setup, direction == 0 ? shift_left : shift_right);
}

/* ---- BitCast ---- */

static size_t bit_width(weft_type type)
{
    if (type == WEFT_INT4 || type == WEFT_UINT4 || type == WEFT_FLOAT4_E2M1) {
        return 4;
    }
    return type == WEFT_INT2 || type == WEFT_UINT2 ? 2 : 8 * element_size(type);
}

static const char *supports_bit_cast(const weft_setup *setup)
{
    const weft_type from = host->input_type(setup->node, 0);
    const weft_type to = host->output_type(setup->node, 0);
    const char *reason = check_types(setup, "a>a");
    if (reason == NULL &&
        (from == WEFT_STRING || to == WEFT_STRING || bit_width(from) != bit_width(to))) {
        return host->reason("the bits of %s cannot be read as %s", host->type_name(from),
                            host->type_name(to));
    }
    return reason;
}

static weft_status run_bit_cast(weft_call *call)
{
    const weft_tensor *out = call->outputs[0];
    memcpy(out->data, call->inputs[0]->data, out->count * element_size(out->type));
    uint8_t *truths = out->type == WEFT_BOOL ? out->data : NULL;
    for (size_t i = 0; truths != NULL && i < out->count; i++) {
        truths[i] = truths[i] != 0;
    }
    return WEFT_OK;
}

#define ON_BITS(name, inputs)                                                                      \
    .op = (name), ARITY(inputs, inputs, 1), .strided_inputs = WEFT_ALL_INPUTS,                     \
    .reshape = reshape_broadcast, .run = run_elementwise

#define BITWISE(name, inputs, row)                                                                 \
    ON_BITS(name, inputs), .data = &(row_fn *const){row}, .supports = supports_bitwise,            \
                           .prepare = prepare_bitwise

static const weft_kernel kernels[] = {
    {BITWISE("BitwiseAnd", 2, and_bits)},
    {BITWISE("BitwiseOr", 2, or_bits)},
    {BITWISE("BitwiseXor", 2, xor_bits)},
    {BITWISE("BitwiseNot", 1, not_bits)},
    {ON_BITS("BitShift", 2), SIGNATURE("Z>Z"), .prepare = prepare_shift},
    {.op = "BitCast", ARITY(1, 1, 1), .supports = supports_bit_cast, .run = run_bit_cast},
};

weft_status register_bits(weft_registry *registry)
{
    return add_kernels(registry, kernels, COUNT_OF(kernels));
}
