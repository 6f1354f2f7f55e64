/* Between codes and the numbers that they stand for: scale * (code - zero point). */
#ifndef CPU_BLAS_QUANTIZED_SCALING_H
#define CPU_BLAS_QUANTIZED_SCALING_H

#include "providers/cpu-blas/ops/small_types.h"

/* Dense numbers of any type. */
typedef struct number_array {
    const void *data; /* NULL if all are `fallback` */
    weft_type type;
    float fallback;

    /* Unless this is 0, several share a uint8, from its low bits up. Each row begins a byte. */
    size_t bits;
    size_t row_length;
} number_array;

/* `tensor` may be NULL, for zeros. */
number_array numbers_of(const weft_tensor *tensor);

/* The same for rows of `bits`-bit codes if it is uint8. NULL gives the middle code. */
number_array packed_numbers_of(const weft_tensor *tensor, size_t bits, size_t row_length);

/* Of codes that share bytes: some from one row, a byte each. */
void unpack_codes(uint8_t *out, const number_array *from, size_t first, size_t count);

/* Up to CHUNK of them, from one row if they share bytes. */
void load_numbers(const simd_table *simd, float *out, const number_array *from, size_t first,
                  size_t count);

/* Which scale and zero point each element of a dense tensor has. */
typedef struct scaling {
    const simd_table *simd;
    number_array scales;
    number_array zero_points;
    size_t length; /* of the axis along which they change; 0 if there is only one of each */
    size_t inner;  /* the elements that later axes span */
    size_t block;  /* 0 if they change along that axis alone */
} scaling;

/* Checks `scales` against the tensor's `shape` as QuantizeLinear does. Sets no zero points. */
weft_status find_scaling(scaling *found, const simd_table *simd, const weft_tensor *shape,
                         const weft_tensor *scales, int64_t axis, int64_t block_size);

/* Checks them against the scales. They may be NULL. */
weft_status add_zero_points(scaling *found, const weft_tensor *scales,
                            const weft_tensor *zero_points);

/* These convert the elements from `first` on. `out` is where the first of those goes. */
void dequantize_elements(const scaling *by, strip out, const number_array *codes, size_t first,
                         size_t count);

typedef struct quantizing_rule {
    weft_type precision; /* of the division */
    small_rounding rounding;
} quantizing_rule;

void quantize_elements(const scaling *by, quantizing_rule rule, strip out, const weft_tensor *in,
                       size_t first, size_t count);

/* DynamicQuantizeLinear of a dense float32 tensor, on the call's threads. */
simd_coding quantize_dynamically(const weft_call *call, uint8_t *codes, const weft_tensor *in);

static inline bool is_byte_code(weft_type type)
{
    return type == WEFT_INT8 || type == WEFT_UINT8;
}

static inline bool is_narrow_integer(weft_type type)
{
    return is_small(type) && small_carrier(type) == WEFT_INT64;
}

#endif
