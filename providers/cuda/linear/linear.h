/* The operators that are built on matrix products and on sums over rows. */
#ifndef CUDA_LINEAR_H
#define CUDA_LINEAR_H

#include "providers/common/stack.h"
#include "providers/cuda/linear/finish_kernels.h"
#include "providers/cuda/linear/product.h"
#include "providers/cuda/ops/layout.h"

/* Each registers the kernels of the file that it is named for. */
weft_status register_conv(weft_registry *registry);
weft_status register_gather_weights(weft_registry *registry);
weft_status register_matmul(weft_registry *registry);
weft_status register_norms(weft_registry *registry);

/* The `supports` of a kernel on floats, into which the core may have fused an activation. */
const char *supports_product(const weft_setup *setup);

/* Where a product leaves what is to be finished. */
typedef struct product_sums {
    weft_type type;
    void *data;
} product_sums;

/* In the output, or else in scratch, so that a 16-bit result is rounded only once. */
product_sums place_sums(scratch_cutter *cutter, const product_finish *finish,
                        const weft_tensor *out);

#endif
