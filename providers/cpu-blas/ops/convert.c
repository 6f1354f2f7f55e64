#include "providers/cpu-blas/ops/convert.h"

#include <math.h>
#include <string.h>

#include "providers/common/shape.h"
#include "providers/cpu-blas/ops/copy.h"
#include "providers/cpu-blas/ops/row.h"

static inline uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds to the odd neighbour, so that rounding further gives what one direct rounding would. */
static inline float to_odd_float32(double value)
{
    float nearest = (float)value;
    if (nearest == value || isnan(value)) {
        return nearest;
    }
    uint32_t toward_zero = bits_of(nearest) - (fabsf(nearest) > fabs(value));
    return float_of(toward_zero | 1);
}

static inline int64_t saturate(double value, int64_t lowest, int64_t highest)
{
    if (value >= (double)highest) {
        return highest;
    }
    if (value <= (double)lowest) {
        return lowest;
    }
    return isnan(value) ? 0 : (int64_t)value;
}

static inline uint64_t saturate_unsigned(double value)
{
    if (value >= 0x1p64) {
        return UINT64_MAX;
    }
    return value > 0 ? (uint64_t)value : 0;
}

UNARY_ROW(bool_to_float32, float, uint8_t, x != 0)
UNARY_ROW(int8_to_int64, int64_t, int8_t, x) /* NOLINT(*-signed-char-misuse,cert-str34-c) */
UNARY_ROW(int16_to_int64, int64_t, int16_t, x)
UNARY_ROW(int32_to_int64, int64_t, int32_t, x)
UNARY_ROW(int32_to_float32, float, int32_t, x)
UNARY_ROW(uint8_to_int64, int64_t, uint8_t, x)
UNARY_ROW(uint16_to_int64, int64_t, uint16_t, x)
UNARY_ROW(uint32_to_int64, int64_t, uint32_t, x)

UNARY_ROW(wrap_to_8, uint8_t, uint64_t, x)
UNARY_ROW(wrap_to_16, uint16_t, uint64_t, x)
UNARY_ROW(wrap_to_32, uint32_t, uint64_t, x)
UNARY_ROW(wrap_to_64, uint64_t, uint64_t, x)
UNARY_ROW(int64_to_bool, uint8_t, int64_t, x != 0)
UNARY_ROW(int64_to_float32, float, int64_t, x)
UNARY_ROW(int64_to_float64, double, int64_t, x)
UNARY_ROW(uint64_to_float32, float, uint64_t, x)
UNARY_ROW(uint64_to_float64, double, uint64_t, x)

UNARY_ROW(float32_to_bool, uint8_t, float, x != 0)
UNARY_ROW(float32_to_float64, double, float, x)

UNARY_ROW(float64_to_bool, uint8_t, double, x != 0)
UNARY_ROW(float64_to_int8, int8_t, double, saturate(x, INT8_MIN, INT8_MAX))
UNARY_ROW(float64_to_int16, int16_t, double, saturate(x, INT16_MIN, INT16_MAX))
UNARY_ROW(float64_to_int32, int32_t, double, saturate(x, INT32_MIN, INT32_MAX))
UNARY_ROW(float64_to_int64, int64_t, double, saturate(x, INT64_MIN, INT64_MAX))
UNARY_ROW(float64_to_uint8, uint8_t, double, saturate(x, 0, UINT8_MAX))
UNARY_ROW(float64_to_uint16, uint16_t, double, saturate(x, 0, UINT16_MAX))
UNARY_ROW(float64_to_uint32, uint32_t, double, saturate(x, 0, UINT32_MAX))
UNARY_ROW(float64_to_uint64, uint64_t, double, saturate_unsigned(x))
UNARY_ROW(float64_to_odd_float32, float, double, to_odd_float32(x))
UNARY_ROW(float64_to_float32, float, double, x)

/* By source and target. The host converts to and from the halves. Other pairs take several hops. */
static row_fn *const hops[COUNT_OF(element_types)][COUNT_OF(element_types)] = {
    [WEFT_BOOL] = {[WEFT_INT64] = uint8_to_int64, [WEFT_FLOAT32] = bool_to_float32},
    [WEFT_INT8] = {[WEFT_INT64] = int8_to_int64},
    [WEFT_INT16] = {[WEFT_INT64] = int16_to_int64},
    [WEFT_INT32] = {[WEFT_INT64] = int32_to_int64, [WEFT_FLOAT32] = int32_to_float32},
    [WEFT_UINT8] = {[WEFT_INT64] = uint8_to_int64},
    [WEFT_UINT16] = {[WEFT_INT64] = uint16_to_int64},
    [WEFT_UINT32] = {[WEFT_INT64] = uint32_to_int64},
    [WEFT_INT64] = {[WEFT_BOOL] = int64_to_bool,
                    [WEFT_INT8] = wrap_to_8,
                    [WEFT_UINT8] = wrap_to_8,
                    [WEFT_INT16] = wrap_to_16,
                    [WEFT_UINT16] = wrap_to_16,
                    [WEFT_INT32] = wrap_to_32,
                    [WEFT_UINT32] = wrap_to_32,
                    [WEFT_UINT64] = wrap_to_64,
                    [WEFT_FLOAT32] = int64_to_float32,
                    [WEFT_FLOAT64] = int64_to_float64},
    [WEFT_UINT64] = {[WEFT_INT64] = wrap_to_64,
                     [WEFT_FLOAT32] = uint64_to_float32,
                     [WEFT_FLOAT64] = uint64_to_float64},
    [WEFT_FLOAT32] = {[WEFT_BOOL] = float32_to_bool, [WEFT_FLOAT64] = float32_to_float64},
    [WEFT_FLOAT64] = {[WEFT_BOOL] = float64_to_bool,
                      [WEFT_INT8] = float64_to_int8,
                      [WEFT_INT16] = float64_to_int16,
                      [WEFT_INT32] = float64_to_int32,
                      [WEFT_INT64] = float64_to_int64,
                      [WEFT_UINT8] = float64_to_uint8,
                      [WEFT_UINT16] = float64_to_uint16,
                      [WEFT_UINT32] = float64_to_uint32,
                      [WEFT_UINT64] = float64_to_uint64,
                      [WEFT_FLOAT32] = float64_to_float32},
};

static bool is_half(weft_type type)
{
    return type == WEFT_FLOAT16 || type == WEFT_BFLOAT16;
}

static bool host_converts(weft_type from, weft_type to)
{
    return (is_half(from) || from == WEFT_FLOAT32) && (is_half(to) || to == WEFT_FLOAT32);
}

/* The next type on the way from `from` to `to`. */
static weft_type next_hop(weft_type from, weft_type to)
{
    if (hops[from][to] != NULL || host_converts(from, to)) {
        return to;
    }
    if (is_half(from) || (from == WEFT_FLOAT64 && is_half(to))) {
        return WEFT_FLOAT32;
    }
    bool wide = from == WEFT_FLOAT32 || from == WEFT_INT64 || from == WEFT_UINT64;
    return wide && (is_floating(from) || is_floating(to)) ? WEFT_FLOAT64 : WEFT_INT64;
}

/* Both are contiguous. `goal` is the type at the end of the way. */
static void hop(strip to, strip from, size_t count, weft_type goal)
{
    if (host_converts(from.type, to.type)) {
        (void)host->convert(to.data, to.type, from.data, from.type, count, WEFT_ROUND_NEAREST_EVEN);
        return;
    }
    bool rounds_again = from.type == WEFT_FLOAT64 && is_half(goal);
    row_fn *row = rounds_again ? float64_to_odd_float32 : hops[from.type][to.type];
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): next_hop() stays within the table */
    row(&(row_args){.out = to.data, .in = {from.data}, .count = count});
}

static void convert_chunk(strip to, strip from, size_t count)
{
    chunk spares[2];
    size_t vacant = 1;
    if (from.step != 1) {
        copy_elements(&spares[0], 1, from.data, from.step, count, element_size(from.type));
        from.data = &spares[0];
    }
    while (from.type != to.type) {
        weft_type next = next_hop(from.type, to.type);
        void *out = next == to.type && to.step == 1 ? to.data : &spares[vacant];
        hop((strip){out, next, 1}, from, count, to.type);
        from = (strip){out, next, 1};
        vacant = 1 - vacant;
    }
    if (to.step != 1) {
        copy_elements(to.data, to.step, from.data, 1, count, element_size(to.type));
    }
}

void convert_elements(strip to, strip from, size_t count)
{
    if (to.type == from.type) {
        copy_elements(to.data, to.step, from.data, from.step, count, element_size(to.type));
        return;
    }
    if (to.step == 1 && from.step == 1 && host_converts(from.type, to.type)) {
        hop(to, from, count, to.type);
        return;
    }
    for (size_t done = 0; done < count; done += CHUNK) {
        convert_chunk(strip_from(to, done), strip_from(from, done), at_most(count - done, CHUNK));
    }
}
