/* The one conversion between element types. */
#ifndef CPU_BLAS_OPS_CONVERT_H
#define CPU_BLAS_OPS_CONVERT_H

#include "providers/common/types.h"
#include "providers/cpu-blas/cpu_blas.h"

/* Kernels work on narrow types and strided data a chunk at a time, on the stack. */
enum {
    CHUNK = 256
};

typedef union chunk {
    _Alignas(64) float float32[CHUNK];
    double float64[CHUNK];
    int64_t int64[CHUNK];
    uint64_t uint64[CHUNK];
    uint8_t boolean[CHUNK];
    char any_type[CHUNK * 16];
} chunk;

/* One element of a wide type. */
typedef union scalar {
    float float32;
    double float64;
    int64_t int64;
    uint64_t uint64;
    uint8_t boolean;
} scalar;

/* Elements that lie `step` elements apart. */
typedef struct strip {
    void *data;
    weft_type type;
    ptrdiff_t step;
} strip;

/* Those of a dense tensor. */
static inline strip strip_of(const weft_tensor *tensor)
{
    return (strip){tensor->data, tensor->type, 1};
}

static inline strip strip_from(strip whole, size_t first)
{
    whole.data = element_at(whole.data, (ptrdiff_t)first * whole.step, whole.type);
    return whole;
}

/* The same `count` elements, last first. */
static inline strip strip_reversed(strip whole, size_t count)
{
    strip last = strip_from(whole, count - 1);
    last.step = count > 1 ? -whole.step : 1;
    return last;
}

/*
 * Floating-point results round to nearest even. Integers wrap around when they narrow. A float
 * becomes an integer by truncation, stopping at the type's limits, and NaN becomes 0. A type with
 * no wide type converts only to itself.
 */
void convert_elements(strip to, strip from, size_t count);

/* Up to CHUNK elements, contiguous and of `type`: where they lie if they are so, else in `spare`.
 */
static inline const void *load_chunk(chunk *spare, weft_type type, strip from, size_t count)
{
    if (from.type == type && (from.step == 1 || count == 1)) {
        return from.data;
    }
    convert_elements((strip){spare, type, 1}, from, count);
    return spare;
}

/* One element as a `type`. */
static inline scalar load_scalar(weft_type type, const void *from, weft_type from_type)
{
    scalar value = {.uint64 = 0};
    convert_elements((strip){&value, type, 1}, (strip){(void *)from, from_type, 1}, 1);
    return value;
}

/* `value` as a `type`. */
static inline scalar scalar_of(weft_type type, double value)
{
    return load_scalar(type, &value, WEFT_FLOAT64);
}

#endif
