/* The general operators. Each function registers the kernels of the file that it is named for. */
#ifndef CPU_BLAS_OPS_H
#define CPU_BLAS_OPS_H

#include "providers/cpu-blas/cpu_blas.h"

weft_status register_batch_norm(weft_registry *registry);
weft_status register_bits(weft_registry *registry);
weft_status register_cast(weft_registry *registry);
weft_status register_chain(weft_registry *registry);
weft_status register_clip(weft_registry *registry);
weft_status register_concat(weft_registry *registry);
weft_status register_cumulative(weft_registry *registry);
weft_status register_elementwise(weft_registry *registry);
weft_status register_gather(weft_registry *registry);
weft_status register_generate(weft_registry *registry);
weft_status register_nonzero(weft_registry *registry);
weft_status register_pad(weft_registry *registry);
weft_status register_random(weft_registry *registry);
weft_status register_reduce(weft_registry *registry);
weft_status register_reverse_sequence(weft_registry *registry);
weft_status register_scatter(weft_registry *registry);
weft_status register_select(weft_registry *registry);
weft_status register_tensor_scatter(weft_registry *registry);
weft_status register_top_k(weft_registry *registry);
weft_status register_tree_ensemble(weft_registry *registry);
weft_status register_trilu(weft_registry *registry);
weft_status register_unique(weft_registry *registry);

#endif
