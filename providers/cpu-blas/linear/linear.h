/* The operators that are built on matrix products and on sums over rows. */
#ifndef CPU_BLAS_LINEAR_H
#define CPU_BLAS_LINEAR_H

#include "providers/cpu-blas/linear/product.h"

/* Each registers the kernels of the file that it is named for. */
weft_status register_conv(weft_registry *registry);
weft_status register_determinant(weft_registry *registry);
weft_status register_einsum(weft_registry *registry);
weft_status register_gather_weights(weft_registry *registry);
weft_status register_gemm(weft_registry *registry);
weft_status register_group_norm(weft_registry *registry);
weft_status register_layer_norm(weft_registry *registry);
weft_status register_matmul(weft_registry *registry);
weft_status register_softmax(weft_registry *registry);

/* As supports_wide_signature(), and also checks a fused activation. */
const char *supports_linear(const weft_setup *setup);

/* What the operators with a product begin their state with. */
typedef struct product_state {
    multiplier multiplier;
    simd_unary_fn *activation; /* fused in by the core, or NULL */
    const void *packed;        /* the weights, if they are packed */
} product_state;

/* Makes a state of `size` bytes that begins with a product_state, and fills all but `packed`. */
weft_status prepare_product(weft_setup *setup, size_t size);

/* Packs an input if it is a constant matrix. */
weft_status pack_constant_matrix(weft_setup *setup, size_t input, bool is_transposed);

typedef struct double_moments {
    double mean;
    double inverse_deviation;
} double_moments;

double_moments moments_of_doubles(const double *in, size_t count, float epsilon);

#endif
