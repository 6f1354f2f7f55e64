/* What follows a product: its scale, a bias and an activation, in one pass. */
#ifndef CUDA_LINEAR_FINISH_KERNELS_H
#define CUDA_LINEAR_FINISH_KERNELS_H

#include "providers/common/products.h"
#include "providers/cuda/stream.h"

/* out = activation(alpha sums + beta addend), with `out` as dense matrices of rows by columns. */
typedef struct product_finish {
    weft_type type; /* of `out` and the addend; the sums have its wide type */
    fused_function activation;
    float alpha;
    float beta; /* 0 if there is no addend */
    size_t rows;
    size_t columns;
    const void *addend; /* one matrix for all */
    size_t row_step;    /* of the addend */
    size_t column_step;
} product_finish;

static inline bool changes_sums(const product_finish *finish)
{
    return finish->activation != FUSED_NONE || finish->alpha != 1.0F || finish->beta != 0.0F;
}

/* `sums` may be the output's own memory. Does nothing unless it changes them. */
weft_status finish_product(cuda_stream *stream, const product_finish *finish,
                           const weft_tensor *out, const void *sums);

#endif
