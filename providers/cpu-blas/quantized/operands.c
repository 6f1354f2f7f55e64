#include "providers/cpu-blas/quantized/operands.h"

#include <stdio.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/quantized/operators.h"
#include "providers/cpu-blas/quantized/scaling.h"

/* ---- Roles ---- */

operands operands_of(const weft_call *call)
{
    const input_role *roles = call->data;
    operands given = {0};
    for (size_t i = 0; i < call->input_count; i++) {
        given.of[roles[i]] = call->inputs[i];
    }
    return given;
}

weft_call plain_call(const weft_call *call, const operands *given)
{
    weft_call plain = *call;
    plain.inputs = given->of;
    plain.input_count = ROLE_BIAS + 1;
    return plain;
}

size_t input_with(const weft_setup *setup, input_role role)
{
    const input_role *roles = setup->data;
    size_t index = 0;
    while (index < host->input_count(setup->node) && roles[index] != role) {
        index++;
    }
    return index;
}

const char *role_name(input_role role)
{
    static const char *const names[ROLE_COUNT] = {
        "the input",
        "the weights",
        "the bias",
        "the input's scale",
        "the input's zero point",
        "the weights' scale",
        "the weights' zero point",
        "the output's scale",
        "the output's zero point",
    };
    return names[role];
}

weft_status check_parameter(const operands *given, input_role role, int64_t count)
{
    const weft_tensor *found = given->of[role];
    if (found == NULL || found->count == 1 || (found->rank == 1 && found->dims[0] == count)) {
        return WEFT_OK;
    }
    if (count == 1) {
        return check_scalar(found, role_name(role));
    }
    return host->fail(WEFT_ERROR_ARGUMENT, "%s is %s, but must be a single value or [%" PRId64 "]",
                      role_name(role), shown(found).text, count);
}

/* ---- Types ---- */

static weft_type type_with(const weft_setup *setup, input_role role)
{
    return host->input_type(setup->node, input_with(setup, role));
}

const char *check_operand_types(const weft_setup *setup)
{
    const bool requantizes = type_with(setup, ROLE_Y_SCALE) != WEFT_UNDEFINED;
    const weft_type wanted[ROLE_COUNT] = {
        [ROLE_BIAS] = requantizes ? WEFT_INT32 : WEFT_FLOAT32,
        [ROLE_A_SCALE] = WEFT_FLOAT32,
        [ROLE_A_ZERO] = type_with(setup, ROLE_A),
        [ROLE_B_SCALE] = WEFT_FLOAT32,
        [ROLE_B_ZERO] = type_with(setup, ROLE_B),
        [ROLE_Y_SCALE] = WEFT_FLOAT32,
        [ROLE_Y_ZERO] = type_with(setup, ROLE_Y_ZERO) == WEFT_INT8 ? WEFT_INT8 : WEFT_UINT8,
    };
    for (input_role role = ROLE_BIAS; role < ROLE_COUNT; role++) {
        const weft_type type = type_with(setup, role);
        if (type != WEFT_UNDEFINED && type != wanted[role]) {
            return host->reason("%s is %s, but must be %s", role_name(role), host->type_name(type),
                                host->type_name(wanted[role]));
        }
    }
    return NULL;
}

static const char *check_byte_codes(const weft_setup *setup, input_role role)
{
    const weft_type type = type_with(setup, role);
    if (is_byte_code(type)) {
        return NULL;
    }
    return host->reason("input %zu is %s, but must be int8 or uint8", input_with(setup, role),
                        host->type_name(type));
}

const char *supports_integer_operands(const weft_setup *setup)
{
    const char *problem = check_byte_codes(setup, ROLE_A);
    problem = problem != NULL ? problem : check_byte_codes(setup, ROLE_B);
    return problem != NULL ? problem : check_operand_types(setup);
}

const char *supports_float_operand(const weft_setup *setup)
{
    const char *problem = check_float32_input(setup->node);
    problem = problem != NULL ? problem : check_byte_codes(setup, ROLE_B);
    return problem != NULL ? problem : check_operand_types(setup);
}

weft_status prepare_integer_product(weft_setup *setup, size_t size)
{
    TRY(prepare_product(setup, size));
    const product_state *state = setup->state;
    const char *activation = host->attribute_string(setup->node, "activation", NULL);
    if (activation != NULL &&
        (state->activation == NULL || strcmp(host->node_domain(setup->node), "weft") != 0)) {
        return host->fail(WEFT_ERROR_MODEL, "it cannot have the activation \"%s\"", activation);
    }
    return WEFT_OK;
}

/* ---- Packing ---- */

static matrix stored_matrix(const weft_tensor *tensor, const code_layout *layout, size_t rows)
{
    return layout->transposed ? transposed(dense_matrix(tensor->data, tensor->type, rows))
                              : dense_matrix(tensor->data, tensor->type, layout->columns);
}

static matrix view_parameter(const weft_tensor *tensor, const code_layout *layout)
{
    if (tensor == NULL) {
        return (matrix){0};
    }
    if (tensor->count == 1 || layout->block_depth == 0) {
        return (matrix){tensor->data, tensor->type, 0, tensor->count != 1};
    }
    return stored_matrix(tensor, layout, parts_of(layout->depth, layout->block_depth));
}

quantized_matrix view_codes(const operands *given, const code_layout *layout)
{
    return (quantized_matrix){
        .codes = stored_matrix(given->of[ROLE_B], layout, layout->depth),
        .scales = view_parameter(layout->is_scaled ? given->of[ROLE_B_SCALE] : NULL, layout),
        .zero_points = view_parameter(given->of[ROLE_B_ZERO], layout),
    };
}

multiplier late_multiplier(const simd_table *simd, size_t depth)
{
    return quantized_multiplier(simd, (weight_format){WEFT_INT8, .has_zero_points = true}, depth);
}

weft_status packed_bytes(const multiplier *by, const code_layout *layout, size_t *bytes)
{
    if (__builtin_mul_overflow(packed_columns(by, layout->columns), layout->count, bytes) ||
        __builtin_mul_overflow(*bytes, packed_column_bytes(by, layout->depth), bytes)) {
        return host->fail(WEFT_ERROR_MEMORY, "the weights are too large to pack");
    }
    return WEFT_OK;
}

void pack_codes(const multiplier *by, void *packed, quantized_matrix b, const code_layout *layout)
{
    const matrix all = packed_matrix(by, packed, layout->depth);
    for (size_t i = 0; i < layout->count && layout->depth > 0; i++) {
        const quantized_matrix one = {
            matrix_from(b.codes, 0, i * layout->columns),
            matrix_from(b.scales, 0, i * layout->columns),
            matrix_from(b.zero_points, 0, i * layout->columns),
        };
        pack_quantized(by, matrix_at(all, 0, i * packed_columns(by, layout->columns)), &one,
                       layout->depth, layout->columns);
    }
}

/* The scale comes last, since integer sums do without it. */
static const input_role packed_roles[] = {ROLE_B, ROLE_B_ZERO, ROLE_B_SCALE};

static size_t packed_role_count(bool is_scaled)
{
    return COUNT_OF(packed_roles) - !is_scaled;
}

bool find_constant_codes(const weft_setup *setup, bool is_scaled, operands *found)
{
    *found = (operands){0};
    for (size_t i = 0; i < packed_role_count(is_scaled); i++) {
        const input_role role = packed_roles[i];
        found->of[role] = host->constant(setup->node, input_with(setup, role));
        if (found->of[role] == NULL && type_with(setup, role) != WEFT_UNDEFINED) {
            return false;
        }
    }
    return found->of[ROLE_B] != NULL && found->of[ROLE_B]->count > 0;
}

/* Codes of 4 and 2 bits become int8, in a `copy` that the caller frees. */
static weft_status load_operand(const weft_setup *setup, input_role role, weft_tensor *loaded,
                                void **copy)
{
    const void *data = NULL;
    *loaded = *host->constant(setup->node, input_with(setup, role));
    TRY(host->constant_data(setup->node, input_with(setup, role), &data));
    loaded->data = (void *)data;
    if (!is_small(loaded->type)) {
        return WEFT_OK;
    }
    int8_t numbers[16];
    for (size_t code = 0; code < COUNT_OF(numbers); code++) {
        numbers[code] = (int8_t)small_decode(loaded->type, (uint8_t)code).int64;
    }
    int8_t *widened = *copy = host->allocate(loaded->count, 1);
    if (widened == NULL) {
        return WEFT_ERROR_MEMORY;
    }
    for (size_t i = 0; i < loaded->count; i++) {
        widened[i] = numbers[((const uint8_t *)data)[i] % COUNT_OF(numbers)];
    }
    loaded->data = widened;
    loaded->type = loaded->type == WEFT_UINT4 ? WEFT_UINT8 : WEFT_INT8;
    return WEFT_OK;
}

typedef struct constant_codes {
    const weft_setup *setup;
    const code_layout *layout;
} constant_codes;

static weft_status pack_constant(void *user, void *packed)
{
    const constant_codes *job = user;
    const product_state *state = job->setup->state;
    weft_tensor loaded[COUNT_OF(packed_roles)];
    void *copies[COUNT_OF(packed_roles)] = {0};
    operands given = {0};
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < packed_role_count(job->layout->is_scaled) && status == WEFT_OK; i++) {
        if (type_with(job->setup, packed_roles[i]) != WEFT_UNDEFINED) {
            status = load_operand(job->setup, packed_roles[i], &loaded[i], &copies[i]);
            given.of[packed_roles[i]] = &loaded[i];
        }
    }
    if (status == WEFT_OK && given.of[ROLE_B] != NULL) {
        pack_codes(&state->multiplier, packed, view_codes(&given, job->layout), job->layout);
    }
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        host->free(copies[i]);
    }
    return status;
}

static weft_status choose_format(const weft_setup *setup, const code_layout *layout,
                                 weight_format *format)
{
    const weft_type type = type_with(setup, ROLE_B);
    const uint8_t middle = type == WEFT_UINT8 ? 128 : type == WEFT_UINT4 ? 8 : 0;
    const size_t input = input_with(setup, ROLE_B_ZERO);
    const weft_tensor *zero_points = host->constant(setup->node, input);
    *format = (weight_format){is_small(type) ? WEFT_INT4 : WEFT_INT8, layout->block_depth,
                              .has_zero_points = zero_points == NULL && middle != 0};
    if (zero_points != NULL) {
        const void *data = NULL;
        TRY(host->constant_data(setup->node, input, &data));
        for (size_t i = 0; i < zero_points->count; i++) {
            format->has_zero_points |= ((const uint8_t *)data)[i] != middle;
        }
    }
    return WEFT_OK;
}

weft_status share_codes(weft_setup *setup, const code_layout *layout)
{
    const cpu_instance *cpu = setup->instance;
    product_state *state = setup->state;
    weight_format format;
    size_t bytes = 0;
    TRY(choose_format(setup, layout, &format));
    state->multiplier = quantized_multiplier(cpu->simd, format, layout->depth);
    TRY(packed_bytes(&state->multiplier, layout, &bytes));

    uint32_t inputs = 0;
    for (size_t i = 0; i < packed_role_count(layout->is_scaled); i++) {
        inputs |= WEFT_INPUT(input_with(setup, packed_roles[i]));
    }
    char name[192];
    (void)snprintf(name, sizeof name, "codes, %zu of %zu by %zu, %s%s", layout->count,
                   layout->depth, layout->columns, name_of_format(&format).text,
                   layout->transposed ? ", transposed" : "");
    TRY(host->shared_pack(setup->node, name, inputs, bytes, pack_constant,
                          &(constant_codes){setup, layout}, &state->packed));
    for (size_t i = 0; i < packed_role_count(layout->is_scaled); i++) {
        host->drop_constant(setup->node, input_with(setup, packed_roles[i]));
    }
    return WEFT_OK;
}

/* ---- Requantising ---- */

void requantize(const simd_table *simd, const operands *given, uint8_t *codes, const int32_t *sums,
                size_t count, float a_scale, const float *b_scales, size_t b_step)
{
    const weft_tensor *zero_point = given->of[ROLE_Y_ZERO];
    const simd_coding coding = {
        .scale = 1,
        .zero_point = (int32_t)load_scalar(WEFT_INT64, zero_point->data, zero_point->type).int64,
        .is_signed = zero_point->type == WEFT_INT8,
    };
    for (size_t done = 0; done < count; done += CHUNK) {
        const size_t part = at_most(count - done, CHUNK);
        const size_t factor_count = b_step == 1 ? part : 1;
        float factors[CHUNK];
        float numbers[CHUNK];
        simd->binary[SIMD_MUL](factors, b_scales + done * b_step, 1, &a_scale, 0, factor_count);
        simd->binary[SIMD_DIV](factors, factors, 1, given->of[ROLE_Y_SCALE]->data, 0, factor_count);
        convert_elements((strip){numbers, WEFT_FLOAT32, 1},
                         (strip){(void *)(sums + done), WEFT_INT32, 1}, part);
        simd->binary[SIMD_MUL](numbers, numbers, 1, factors, b_step, part);
        simd->quantize(codes + done, numbers, part, coding);
    }
}
