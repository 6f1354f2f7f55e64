#include "providers/cpu-blas/ops/small_types.h"

#include <math.h>
#include <string.h>

#define DOUBLE_FRACTION_BITS 52
#define DOUBLE_BIAS 1023

typedef enum small_kind {
    SMALL_INTEGER,
    SMALL_FLOAT,
    SMALL_POWER_OF_TWO
} small_kind;

/* Codes are those of positive numbers, and 0 stands for one that the format lacks. */
typedef struct small_format {
    small_kind kind;
    uint8_t mask;
    uint8_t sign;
    uint8_t fraction_bits;
    uint8_t bias;
    uint8_t largest;
    uint8_t infinity;
    uint8_t nan; /* equal to `sign` where NaN takes the place of -0 */
} small_format;

static const small_format formats[COUNT_OF(element_types)] = {
    [WEFT_FLOAT8_E4M3FN] = {SMALL_FLOAT, 0xFF, 0x80, 3, 7, 0x7E, 0, 0x7F},
    [WEFT_FLOAT8_E4M3FNUZ] = {SMALL_FLOAT, 0xFF, 0x80, 3, 8, 0x7F, 0, 0x80},
    [WEFT_FLOAT8_E5M2] = {SMALL_FLOAT, 0xFF, 0x80, 2, 15, 0x7B, 0x7C, 0x7E},
    [WEFT_FLOAT8_E5M2FNUZ] = {SMALL_FLOAT, 0xFF, 0x80, 2, 16, 0x7F, 0, 0x80},
    [WEFT_FLOAT4_E2M1] = {SMALL_FLOAT, 0x0F, 0x08, 1, 1, 0x07, 0, 0},
    [WEFT_FLOAT8_E8M0] = {SMALL_POWER_OF_TWO, 0xFF, 0, 0, 127, 0xFE, 0, 0xFF},
    [WEFT_UINT4] = {SMALL_INTEGER, .mask = 0x0F},
    [WEFT_INT4] = {SMALL_INTEGER, .mask = 0x0F, .sign = 0x08},
    [WEFT_UINT2] = {SMALL_INTEGER, .mask = 0x03},
    [WEFT_INT2] = {SMALL_INTEGER, .mask = 0x03, .sign = 0x02},
};

static bool lacks_negative_zero(const small_format *format)
{
    return format->nan == format->sign;
}

weft_type small_carrier(weft_type type)
{
    return formats[type].kind == SMALL_INTEGER ? WEFT_INT64 : WEFT_FLOAT64;
}

static double decode_magnitude(const small_format *format, int code)
{
    if (code > format->largest) {
        return code == format->infinity ? INFINITY : NAN;
    }
    int one = 1 << format->fraction_bits;
    int exponent = code / one;
    if (exponent == 0 && format->kind == SMALL_FLOAT) {
        return ldexp(code, 1 - format->bias - format->fraction_bits);
    }
    return ldexp(one + code % one, exponent - format->bias - format->fraction_bits);
}

scalar small_decode(weft_type type, uint8_t code)
{
    const small_format *format = &formats[type];
    code &= format->mask;
    if (format->kind == SMALL_INTEGER) {
        return (scalar){.int64 = (code ^ format->sign) - format->sign};
    }
    if (lacks_negative_zero(format) && code == format->nan) {
        return (scalar){.float64 = NAN};
    }
    double magnitude = decode_magnitude(format, code & ~format->sign);
    return (scalar){.float64 = (code & format->sign) != 0 ? -magnitude : magnitude};
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int exponent_of(double magnitude)
{
    return (int)(bits_of(magnitude) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
}

/* The nearest code if there were no end to the codes. Ties go to the even one. */
static int round_magnitude(const small_format *format, double magnitude)
{
    magnitude = magnitude < 0x1p32 ? magnitude : 0x1p32;
    int lowest = 1 - format->bias;
    int exponent = exponent_of(magnitude) > lowest ? exponent_of(magnitude) : lowest;

    /* Doubles near this are as far apart as the codes, so the addition rounds. */
    double coarse = power_of_two(exponent - format->fraction_bits + DOUBLE_FRACTION_BITS);
    int steps = (int)(bits_of(coarse + magnitude) - bits_of(coarse));
    return ((exponent - lowest) << format->fraction_bits) + steps;
}

static int overflow_code(const small_format *format, small_rounding rounding, double value)
{
    bool saturates = rounding.saturates;
    if (isinf(value) && lacks_negative_zero(format)) {
        saturates = saturates && rounding.saturates_fnuz_infinity;
    }
    if (saturates || format->nan == 0) {
        return format->largest;
    }
    return format->infinity != 0 ? format->infinity : format->nan;
}

static int encode_float(const small_format *format, small_rounding rounding, double value)
{
    int sign = signbit(value) ? format->sign : 0;
    if (isnan(value)) {
        return sign | format->nan;
    }
    int code = round_magnitude(format, fabs(value));
    if (code > format->largest) {
        return sign | overflow_code(format, rounding, value);
    }
    return code == 0 && lacks_negative_zero(format) ? 0 : sign | code;
}

static int encode_power_of_two(const small_format *format, small_rounding rounding, double value)
{
    double magnitude = fabs(value);
    if (isnan(value)) {
        return format->nan;
    }
    if (magnitude < power_of_two(-format->bias)) {
        return rounding.saturates ? 0 : format->nan;
    }
    if (magnitude > power_of_two(format->largest - format->bias)) {
        return rounding.saturates ? format->largest : format->nan;
    }
    int exponent = exponent_of(magnitude);
    double below = power_of_two(exponent);
    bool rises = rounding.mode == ROUND_NEAREST ? magnitude >= 1.5 * below
                                                : rounding.mode == ROUND_UP && magnitude > below;
    return exponent + format->bias + rises;
}

void small_encode(weft_type type, small_rounding rounding, const chunk *from, uint8_t *codes,
                  size_t count)
{
    const small_format format = formats[type];
    for (size_t i = 0; i < count; i++) {
        switch (format.kind) {
        case SMALL_INTEGER:
            codes[i] = (uint8_t)(from->uint64[i] & format.mask);
            break;
        case SMALL_FLOAT:
            codes[i] = (uint8_t)encode_float(&format, rounding, from->float64[i]);
            break;
        case SMALL_POWER_OF_TWO:
            codes[i] = (uint8_t)encode_power_of_two(&format, rounding, from->float64[i]);
            break;
        }
    }
}
