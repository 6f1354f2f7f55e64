/* The operators of quantised models. Each function registers those of one file. */
#ifndef CPU_BLAS_QUANTIZED_OPERATORS_H
#define CPU_BLAS_QUANTIZED_OPERATORS_H

#include "providers/cpu-blas/cpu_blas.h"

#define MICROSOFT_DOMAIN "com.microsoft"

weft_status register_quantize_linear(weft_registry *registry);
weft_status register_quantized_conv(weft_registry *registry);
weft_status register_quantized_gather(weft_registry *registry);
weft_status register_quantized_matmul(weft_registry *registry);
weft_status register_matmul_nbits(weft_registry *registry);

static inline const simd_table *simd_of(const weft_call *call)
{
    return ((const cpu_instance *)call->instance)->simd;
}

bool same_shape(const weft_tensor *a, const weft_tensor *b);

/* NULL if input 0 is float32, or else why not. */
const char *check_float32_input(const weft_node *node);

/* NULL if input `zero_point` is left out or has the type of the `codes`, or else why not. */
const char *check_zero_point_type(const weft_node *node, size_t zero_point, weft_type codes);

#endif
