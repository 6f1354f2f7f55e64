/*
 * Conversions between float32, float16 and bfloat16. Nothing here depends on the caller's rounding
 * mode or flush-to-zero: the plain code works on bits, and F16C is told how to round.
 */
#include "core/base/half.h"

#include <stdatomic.h>
#include <string.h>

#include "core/base/error.h"
#include "core/plugin/host.h"

#define SIGN_BIT 0x80000000u
#define INFINITE_BITS 0x7f800000u

/* float16 has 13 bits less of mantissa, and an exponent whose bias is smaller by 112. */
#define FLOAT16_DROPPED 13u
#define FLOAT16_REBIAS (112u << 23)
#define FLOAT16_INFINITE 0x7c00u
#define FLOAT16_LEAST_NORMAL 0x400u

/* ---- One element ---- */

static inline uint32_t drop_bits(uint32_t bits, unsigned dropped, bool truncates)
{
    uint32_t odd = (bits >> dropped) & 1;
    return (bits + (truncates ? 0 : (1u << (dropped - 1)) - 1 + odd)) >> dropped;
}

/* The high bits of a NaN's payload. With none set it would be an infinity, so it turns quiet. */
static inline uint32_t narrow_payload(uint32_t bits, unsigned dropped)
{
    uint32_t payload = (bits & 0x7fffffu) >> dropped;
    return payload != 0 ? payload : 0x400000u >> dropped;
}

static inline uint32_t from_float16(uint32_t half)
{
    uint32_t magnitude = half & 0x7fffu;
    uint32_t bits = (magnitude << FLOAT16_DROPPED) + FLOAT16_REBIAS;
    if (magnitude >= FLOAT16_INFINITE) {
        bits += FLOAT16_REBIAS;
    } else if (magnitude < FLOAT16_LEAST_NORMAL) {
        const float subnormal = (float)(int32_t)magnitude * 0x1p-24f; /* exact, and normal */
        memcpy(&bits, &subnormal, sizeof bits);
    }
    return (half & 0x8000u) << 16 | bits;
}

static inline uint32_t float16_magnitude(uint32_t magnitude, bool truncates)
{
    const int exponent = (int)(magnitude >> 23) - 127;
    if (magnitude > INFINITE_BITS) {
        return FLOAT16_INFINITE | narrow_payload(magnitude, FLOAT16_DROPPED);
    }
    if (exponent > 15) {
        return FLOAT16_INFINITE - (truncates && magnitude != INFINITE_BITS);
    }
    if (exponent >= -14) {
        return drop_bits(magnitude - FLOAT16_REBIAS, FLOAT16_DROPPED, truncates);
    }
    uint32_t significand = (magnitude & 0x7fffffu) | 0x800000u;
    return exponent >= -25 ? drop_bits(significand, (unsigned)(-1 - exponent), truncates) : 0;
}

static inline uint32_t to_float16(uint32_t bits, bool truncates)
{
    return (bits & SIGN_BIT) >> 16 | float16_magnitude(bits & ~SIGN_BIT, truncates);
}

static inline uint32_t to_bfloat16(uint32_t bits, bool truncates)
{
    if ((bits & ~SIGN_BIT) > INFINITE_BITS) {
        return (bits & (SIGN_BIT | INFINITE_BITS)) >> 16 | narrow_payload(bits, 16);
    }
    return drop_bits(bits, 16, truncates);
}

/* ---- Rows in plain C ---- */

static void widen(char *to, const char *from, weft_type type, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t half;
        memcpy(&half, from + i * sizeof half, sizeof half);
        uint32_t bits = type == WEFT_FLOAT16 ? from_float16(half) : (uint32_t)half << 16;
        memcpy(to + i * sizeof bits, &bits, sizeof bits);
    }
}

static void narrow(char *to, weft_type type, const char *from, size_t count, bool truncates)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, from + i * sizeof bits, sizeof bits);
        uint16_t half = (uint16_t)(type == WEFT_FLOAT16 ? to_float16(bits, truncates)
                                                        : to_bfloat16(bits, truncates));
        memcpy(to + i * sizeof half, &half, sizeof half);
    }
}

const half_rows half_rows_plain = {widen, narrow};

/* ---- The public call ---- */

const half_rows *half_rows_fastest(void)
{
    static const half_rows *_Atomic chosen;
    const half_rows *rows = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (rows == NULL) {
        rows = &half_rows_plain;
#if defined(__x86_64__)
        rows = (cpu_features() & WEFT_CPU_AVX2) != 0 ? &half_rows_avx2 : rows;
#endif
        atomic_store_explicit(&chosen, rows, memory_order_relaxed);
    }
    return rows;
}

static void between_halves(char *to, weft_type to_type, const char *from, weft_type from_type,
                           size_t count, bool truncates)
{
    enum {
        CHUNK = 512
    };
    const half_rows *rows = half_rows_fastest();
    _Alignas(64) char wide[CHUNK * sizeof(float)];
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t length = count - done < CHUNK ? count - done : CHUNK;
        rows->widen(wide, from + done * sizeof(uint16_t), from_type, length);
        rows->narrow(to + done * sizeof(uint16_t), to_type, wide, length, truncates);
    }
}

weft_status weft_convert(void *to, weft_type to_type, const void *from, weft_type from_type,
                         size_t count, weft_rounding rounding)
{
    if (!is_float32_or_half(from_type) || !is_float32_or_half(to_type)) {
        return weft_fail(WEFT_ERROR_ARGUMENT,
                         "cannot convert %s to %s: each must be float32, float16 or bfloat16",
                         weft_type_name(from_type), weft_type_name(to_type));
    }
    const bool truncates = rounding == WEFT_ROUND_TRUNCATE;
    if (!truncates && rounding != WEFT_ROUND_NEAREST_EVEN) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "%d is not a weft_rounding", (int)rounding);
    }
    if (count == 0) {
        return WEFT_OK;
    }
    if (to == NULL || from == NULL) {
        return weft_fail(WEFT_ERROR_ARGUMENT, "cannot convert %zu elements %s NULL", count,
                         to == NULL ? "into" : "from");
    }
    if (from_type == to_type) {
        memcpy(to, from, count * weft_type_size(to_type));
    } else if (to_type == WEFT_FLOAT32) {
        half_rows_fastest()->widen(to, from, from_type, count);
    } else if (from_type == WEFT_FLOAT32) {
        half_rows_fastest()->narrow(to, to_type, from, count, truncates);
    } else {
        between_halves(to, to_type, from, from_type, count, truncates);
    }
    return WEFT_OK;
}
