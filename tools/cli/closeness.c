#include "tools/cli/closeness.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SHAPE_TEXT_SIZE (WEFT_MAX_RANK * sizeof "9223372036854775807,")

static double from_float16(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1F;
    int fraction = bits & 0x3FF;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 0x400, exponent - 25);
    if (exponent == 0x1F) {
        size = fraction == 0 ? INFINITY : NAN;
    }
    return bits & 0x8000 ? -size : size;
}

static double from_bfloat16(uint16_t bits)
{
    uint32_t wide = (uint32_t)bits << 16;
    float number = 0;
    memcpy(&number, &wide, sizeof number);
    return number;
}

/* Complex numbers count as two of these each. */
static double number_at(const weft_value *value, size_t index)
{
    const void *data = weft_value_data(value);
    switch (weft_value_type(value)) {
    case WEFT_FLOAT16:
        return from_float16(((const uint16_t *)data)[index]);
    case WEFT_BFLOAT16:
        return from_bfloat16(((const uint16_t *)data)[index]);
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
        return ((const uint8_t *)data)[index];
    }
}

/* The floats in an element: 0 for a type that is compared exactly. */
static size_t floats_in(weft_type type)
{
    if (type == WEFT_COMPLEX64 || type == WEFT_COMPLEX128) {
        return 2;
    }
    return type == WEFT_FLOAT16 || type == WEFT_BFLOAT16 || type == WEFT_FLOAT32 ||
           type == WEFT_FLOAT64;
}

static bool is_close(const weft_value *found, const weft_value *expected, size_t index,
                     tolerance allowed)
{
    weft_type type = weft_value_type(found);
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

weft_status check_close(const weft_value *found, const weft_value *expected, tolerance allowed)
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
    int digits = floats > 0 && weft_type_size(weft_value_type(found)) / parts < 8 ? 9 : 17;
    return weft_fail(WEFT_ERROR_ARGUMENT,
                     "%zu of %zu numbers differ; at [%s] got %.*g, expected %.*g", differing, count,
                     list_text(position, weft_value_rank(found), text), digits,
                     number_at(found, first), digits, number_at(expected, first));
}
