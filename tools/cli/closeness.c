#include "tools/cli/closeness.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define SHAPE_TEXT_SIZE (WEFT_MAX_RANK * sizeof "9223372036854775807,")
#define MOST_SHOWN 60 /* bytes of a string */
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

/* Complex numbers count as two of these each. */
static double number_at(const weft_value *value, size_t index)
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

/* The floats in an element: 0 for a type that is compared exactly. */
static size_t floats_in(weft_type type)
{
    if (type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128) {
        return 2;
    }
    return is_narrow_float(type) || type == WEFT_FLOAT32 || type == WEFT_FLOAT64;
}

static weft_string string_at(const weft_value *value, size_t index)
{
    weft_string string = ((const weft_string *)weft_value_data(value))[index];
    return string.length > 0 ? string : (weft_string){"", 0};
}

static bool is_close(const weft_value *found, const weft_value *expected, size_t index,
                     tolerance allowed)
{
    weft_type type = weft_value_type(found);
    if (type == WEFT_STRING) {
        weft_string have = string_at(found, index);
        weft_string want = string_at(expected, index);
        return have.length == want.length && memcmp(have.bytes, want.bytes, have.length) == 0;
    }
    if (floats_in(type) == 0) {
        size_t size = weft_type_size(type);
        return memcmp((const char *)weft_value_data(found) + index * size,
                      (const char *)weft_value_data(expected) + index * size, size) == 0;
    }
    double have = number_at(found, index);
    double want = number_at(expected, index);
    if (!isfinite(have) || !isfinite(want)) {
        return have == want || (isnan(have) && isnan(want));
    }
    return fabs(have - want) <= allowed.absolute + allowed.relative * fabs(want);
}

static const char *list_text(const int64_t *numbers, size_t count, char text[SHAPE_TEXT_SIZE])
{
    size_t length = 0;
    text[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        length += (size_t)snprintf(text + length, SHAPE_TEXT_SIZE - length, "%s%" PRId64,
                                   i > 0 ? "," : "", numbers[i]);
    }
    return text;
}

static weft_status check_type_and_shape(const weft_value *found, const weft_value *expected)
{
    char have[SHAPE_TEXT_SIZE];
    char want[SHAPE_TEXT_SIZE];
    list_text(weft_value_dims(found), weft_value_rank(found), have);
    list_text(weft_value_dims(expected), weft_value_rank(expected), want);
    if (weft_value_type(found) == weft_value_type(expected) && strcmp(have, want) == 0) {
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERROR_ARGUMENT, "got %s [%s], expected %s [%s]",
                     weft_type_name(weft_value_type(found)), have,
                     weft_type_name(weft_value_type(expected)), want);
}

static int shown_length(weft_string string)
{
    return string.length < MOST_SHOWN ? (int)string.length : MOST_SHOWN;
}

static weft_status check_tensor(const weft_value *found, const weft_value *expected,
                                tolerance allowed)
{
    TRY(check_type_and_shape(found, expected));
    size_t floats = floats_in(weft_value_type(found));
    size_t parts = floats > 0 ? floats : 1;
    size_t count = weft_value_count(found) * parts;
    size_t differing = 0;
    size_t first = 0;
    for (size_t i = count; i-- > 0;) {
        if (!is_close(found, expected, i, allowed)) {
            differing++;
            first = i;
        }
    }
    if (differing == 0) {
        return WEFT_OK;
    }
    int64_t position[WEFT_MAX_RANK] = {0};
    int64_t rest = (int64_t)(first / parts);
    for (size_t axis = weft_value_rank(found); axis-- > 0;) {
        position[axis] = rest % weft_value_dims(found)[axis];
        rest /= weft_value_dims(found)[axis];
    }
    char text[SHAPE_TEXT_SIZE];
    list_text(position, weft_value_rank(found), text);
    if (weft_value_type(found) == WEFT_STRING) {
        weft_string have = string_at(found, first);
        weft_string want = string_at(expected, first);
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "%zu of %zu strings differ; at [%s] got \"%.*s\", expected \"%.*s\"",
                         differing, count, text, shown_length(have), have.bytes, shown_length(want),
                         want.bytes);
    }
    int digits = floats > 0 && weft_type_size(weft_value_type(found)) / parts < 8 ? 9 : 17;
    return weft_fail(WEFT_ERROR_ARGUMENT,
                     "%zu of %zu numbers differ; at [%s] got %.*g, expected %.*g", differing, count,
                     text, digits, number_at(found, first), digits, number_at(expected, first));
}

static weft_status check_sequence(const weft_value *found, const weft_value *expected,
                                  tolerance allowed)
{
    size_t count = weft_value_count(found);
    if (count != weft_value_count(expected)) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "got a sequence of length %zu, expected %zu", count,
                         weft_value_count(expected));
    }
    for (size_t i = 0; i < count; i++) {
        weft_status status =
            check_tensor(weft_value_items(found)[i], weft_value_items(expected)[i], allowed);
        if (status != WEFT_OK) {
            return weft_fail(status, "item %zu: %s", i, weft_last_error());
        }
    }
    return WEFT_OK;
}

static const char *kind_of(const weft_value *value)
{
    if (value == NULL) {
        return "no value";
    }
    return weft_value_items(value) != NULL ? "a sequence" : "a tensor";
}

weft_status check_close(const weft_value *found, const weft_value *expected, tolerance allowed)
{
    if (strcmp(kind_of(found), kind_of(expected)) != 0) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "got %s, expected %s", kind_of(found),
                         kind_of(expected));
    }
    if (found == NULL) {
        return WEFT_OK;
    }
    return weft_value_items(found) != NULL ? check_sequence(found, expected, allowed)
                                           : check_tensor(found, expected, allowed);
}
