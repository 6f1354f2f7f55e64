#include "tools/cli/numbers.h"

#include <limits.h>
#include <math.h>

#define NONE (-1)

/* The floats that C has no type for. Codes are without the sign, except for a NaN that is -0's. */
static const struct float_format {
    int magnitude_bits;
    int fraction_bits;
    int bias;
    int infinity;
    int first_nan;
} float_formats[WEFT_INT2 + 1] = {
    [WEFT_FLOAT16] = {15, 10, 15, 0x7C00, 0x7C01}, [WEFT_BFLOAT16] = {15, 7, 127, 0x7F80, 0x7F81},
    [WEFT_FLOAT8_E4M3FN] = {7, 3, 7, NONE, 0x7F},  [WEFT_FLOAT8_E4M3FNUZ] = {7, 3, 8, NONE, 0x80},
    [WEFT_FLOAT8_E5M2] = {7, 2, 15, 0x7C, 0x7D},   [WEFT_FLOAT8_E5M2FNUZ] = {7, 2, 16, NONE, 0x80},
    [WEFT_FLOAT8_E8M0] = {8, 0, 127, NONE, 0xFF},  [WEFT_FLOAT4_E2M1] = {3, 1, 1, NONE, INT_MAX},
};

static bool is_narrow_float(weft_type type)
{
    return type <= WEFT_INT2 && float_formats[type].magnitude_bits > 0;
}

static double from_narrow_float(weft_type type, int code)
{
    const struct float_format *format = &float_formats[type];
    int magnitude = code & ((1 << format->magnitude_bits) - 1);
    if (magnitude >= format->first_nan || code == format->first_nan) {
        return NAN;
    }
    int one = 1 << format->fraction_bits;
    int exponent = magnitude / one;
    bool subnormal = exponent == 0 && format->fraction_bits > 0;
    double size = ldexp(magnitude % one + (subnormal ? 0 : one),
                        exponent + subnormal - format->bias - format->fraction_bits);
    size = magnitude == format->infinity ? INFINITY : size;
    return code == magnitude ? size : -size;
}

double number_at(const weft_value *value, size_t index)
{
    const void *data = weft_value_data(value);
    const uint8_t *bytes = data;
    weft_type type = weft_value_type(value);
    if (is_narrow_float(type)) {
        return from_narrow_float(type, weft_type_size(type) == 2 ? ((const uint16_t *)data)[index]
                                                                 : bytes[index]);
    }
    switch (type) {
    case WEFT_INT4:
        return (bytes[index] ^ 8) - 8;
    case WEFT_INT2:
        return (bytes[index] ^ 2) - 2;
    case WEFT_FLOAT32:
    case WEFT_COMPLEX64:
        return ((const float *)data)[index];
    case WEFT_FLOAT64:
    case WEFT_COMPLEX128:
        return ((const double *)data)[index];
    case WEFT_INT8:
        return ((const int8_t *)data)[index];
    case WEFT_INT16:
        return ((const int16_t *)data)[index];
    case WEFT_INT32:
        return ((const int32_t *)data)[index];
    case WEFT_INT64:
        return (double)((const int64_t *)data)[index];
    case WEFT_UINT16:
        return ((const uint16_t *)data)[index];
    case WEFT_UINT32:
        return ((const uint32_t *)data)[index];
    case WEFT_UINT64:
        return (double)((const uint64_t *)data)[index];
    default:
        return bytes[index];
    }
}

size_t floats_in(weft_type type)
{
    if (type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128) {
        return 2;
    }
    return is_narrow_float(type) || type == WEFT_FLOAT32 || type == WEFT_FLOAT64;
}

size_t count_numbers(const weft_value *value)
{
    return weft_value_count(value) * (floats_in(weft_value_type(value)) == 2 ? 2 : 1);
}

bool is_convertible(weft_type type)
{
    return type == WEFT_FLOAT32 || type == WEFT_FLOAT16 || type == WEFT_BFLOAT16;
}

size_t read_numbers(const weft_value *value, size_t first, double to[NUMBER_BLOCK])
{
    size_t left = count_numbers(value) - first;
    size_t count = left < NUMBER_BLOCK ? left : NUMBER_BLOCK;
    weft_type type = weft_value_type(value);
    if (!is_convertible(type)) {
        for (size_t i = 0; i < count; i++) {
            to[i] = number_at(value, first + i);
        }
        return count;
    }
    float wide[NUMBER_BLOCK];
    const char *from = (const char *)weft_value_data(value) + first * weft_type_size(type);
    (void)weft_convert(wide, WEFT_FLOAT32, from, type, count, WEFT_ROUND_NEAREST_EVEN);
    for (size_t i = 0; i < count; i++) {
        to[i] = wide[i];
    }
    return count;
}

weft_status convert_value(weft_value *value, weft_type type, weft_value **converted)
{
    bool differs =
        value != NULL && weft_value_items(value) == NULL && weft_value_type(value) != type;
    if (!differs || !is_convertible(type) || !is_convertible(weft_value_type(value))) {
        *converted = weft_value_retain(value);
        return WEFT_OK;
    }
    TRY(weft_value_create(type, weft_value_rank(value), weft_value_dims(value), NULL, converted));
    return weft_convert(weft_value_data(*converted), type, weft_value_data(value),
                        weft_value_type(value), weft_value_count(value), WEFT_ROUND_NEAREST_EVEN);
}
