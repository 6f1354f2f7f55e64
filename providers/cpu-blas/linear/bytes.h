/* A quicker way for some of quantized.h's products, with the same results. */
#ifndef CPU_BLAS_LINEAR_BYTES_H
#define CPU_BLAS_LINEAR_BYTES_H

#include "providers/cpu-blas/linear/integer_layout.h"

/* The least scratch that multiply_bytes() needs, or 0 if it suits none of the multiplier's jobs. */
size_t byte_scratch_size(const multiplier *self, const integer_layout *layout);

/* True for enough 8-bit rows, 8-bit weights in one block, and a tier that has the kernel. */
bool suits_bytes(const multiplier *self, const product *job, const integer_layout *layout);

/* For a job that suits it, whose `start` has the type of `out`. */
void multiply_bytes(const multiplier *self, const product *job, const integer_layout *layout,
                    void *scratch);

#endif
