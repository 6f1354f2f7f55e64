/* The vector kernels of one instruction set. All take unaligned pointers and any count. */
#ifndef CPU_BLAS_SIMD_H
#define CPU_BLAS_SIMD_H

#include <stddef.h>

typedef enum simd_unary {
    SIMD_RELU,
    SIMD_SIGMOID,
    SIMD_TANH,
    SIMD_GELU,
    SIMD_GELU_TANH,
    SIMD_ERF,
    SIMD_EXP,
    SIMD_LOG,
    SIMD_SQRT,
    SIMD_UNARY_COUNT
} simd_unary;

typedef enum simd_binary {
    SIMD_ADD,
    SIMD_SUB,
    SIMD_MUL,
    SIMD_DIV,
    SIMD_BINARY_COUNT
} simd_binary;

/* `out` may be an input. */
typedef void simd_unary_fn(float *out, const float *in, size_t count);

/* A step is 1, or 0 to repeat the one element. `out` may be an input whose step is 1. */
typedef void simd_binary_fn(float *out, const float *a, size_t a_step, const float *b,
                            size_t b_step, size_t count);

typedef struct simd_table {
    const char *name;
    simd_unary_fn *unary[SIMD_UNARY_COUNT];
    simd_binary_fn *binary[SIMD_BINARY_COUNT];
    float (*sum)(const float *in, size_t count);
} simd_table;

#endif
