#include "tools/daemon/protocol/scalar.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool is_signed(weft_type type)
{
    return type == WEFT_INT8 || type == WEFT_INT16 || type == WEFT_INT32 || type == WEFT_INT64;
}

static bool is_float(weft_type type)
{
    return type == WEFT_FLOAT16 || type == WEFT_BFLOAT16 || type == WEFT_FLOAT32 ||
           type == WEFT_FLOAT64;
}

static unsigned unused_bits(weft_type type)
{
    return 64 - 8 * (unsigned)weft_type_size(type);
}

static double float_value(weft_type type, const void *element)
{
    if (type == WEFT_FLOAT64) {
        return *(const double *)element;
    }
    float value = 0;
    (void)weft_convert(&value, WEFT_FLOAT32, element, type, 1, WEFT_ROUND_NEAREST_EVEN);
    return value;
}

/* ---- Reading ---- */

static const char *read_float(const char *text, weft_type type, void *element)
{
    char *end = NULL;
    if (type == WEFT_FLOAT64) {
        *(double *)element = strtod(text, &end);
    } else {
        float value = strtof(text, &end);
        (void)weft_convert(element, type, &value, WEFT_FLOAT32, 1, WEFT_ROUND_NEAREST_EVEN);
    }
    bool is_infinity = (text[*text == '-'] | ' ') == 'i';
    return end == text || (!is_infinity && isinf(float_value(type, element))) ? NULL : end;
}

/* Elements are little-endian, so a narrow integer is the start of a wide one. */
static const char *read_integer(const char *text, weft_type type, void *element)
{
    bool is_negative = *text == '-';
    if (text[is_negative] < '0' || text[is_negative] > '9') {
        return NULL;
    }
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(text + is_negative, &end, 10);
    uint64_t most = type == WEFT_BOOL ? 1 : UINT64_MAX >> (unused_bits(type) + is_signed(type));
    if (is_negative) {
        most = is_signed(type) ? most + 1 : 0;
    }
    uint64_t bits = is_negative ? -magnitude : magnitude;
    memcpy(element, &bits, weft_type_size(type));
    if (errno != 0 || magnitude > most) {
        return NULL;
    }
    return *end == '.' ? end + 1 + strspn(end + 1, "0") : end;
}

const char *scalar_read(const char *text, weft_type type, void *element)
{
    if (is_float(type)) {
        return read_float(text, type, element);
    }
    const char *word = *text == 't' ? "true" : "false";
    if (type == WEFT_BOOL && strncmp(text, word, strlen(word)) == 0) {
        *(uint8_t *)element = *text == 't';
        return text + strlen(word);
    }
    return read_integer(text, type, element);
}

/* ---- Writing ---- */

static void write_float(FILE *stream, double value, int digits)
{
    if (isnan(value)) {
        (void)fputs("NaN", stream);
    } else if (isinf(value)) {
        (void)fputs(value < 0 ? "-Infinity" : "Infinity", stream);
    } else {
        /* Parsers take "-0" for an integer, and lose the sign. */
        (void)fprintf(stream, value == 0 ? "%.*f" : "%.*g", value == 0 ? 1 : digits, value);
    }
}

void scalar_write(FILE *stream, weft_type type, const void *element)
{
    if (is_float(type)) {
        write_float(stream, float_value(type, element),
                    type == WEFT_FLOAT64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG);
        return;
    }
    uint64_t bits = 0;
    memcpy(&bits, element, weft_type_size(type));
    if (type == WEFT_BOOL) {
        (void)fputs(bits != 0 ? "true" : "false", stream);
    } else if (is_signed(type)) {
        (void)fprintf(stream, "%" PRId64,
                      (int64_t)(bits << unused_bits(type)) >> unused_bits(type));
    } else {
        (void)fprintf(stream, "%" PRIu64, bits);
    }
}
