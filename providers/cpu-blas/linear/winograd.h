/*
 * Conv with 3×3 filters by Winograd's method: 16 multiplications for each 2×2 results, in the place
 * of 36. Its constants are 1 and ½, so it is about as accurate as the plain sums.
 */
#ifndef CPU_BLAS_LINEAR_WINOGRAD_H
#define CPU_BLAS_LINEAR_WINOGRAD_H

#include "providers/common/convolution.h"
#include "providers/cpu-blas/linear/linear.h"

/* `weights` is constant. */
bool suits_winograd(const multiplier *by, const conv_attributes *attributes,
                    const weft_tensor *weights);

/* During `prepare`: fills the state's `packed` from input 1. */
weft_status pack_winograd(weft_node *node, product_state *state);

/* For a call whose state begins with that product_state. */
weft_status reserve_winograd(weft_call *call, const sliding_window *window);
weft_status run_winograd(const weft_call *call, const sliding_window *window);

#endif
