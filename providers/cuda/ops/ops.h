/* The general operators. Each function registers the kernels of the file that it is named for. */
#ifndef CUDA_OPS_OPS_H
#define CUDA_OPS_OPS_H

#include "providers/cuda/cuda_provider.h"

weft_status register_arrange(weft_registry *registry);
weft_status register_copy(weft_registry *registry);
weft_status register_elementwise(weft_registry *registry);
weft_status register_indexing(weft_registry *registry);
weft_status register_ranking(weft_registry *registry);
weft_status register_reduce(weft_registry *registry);
weft_status register_select(weft_registry *registry);
weft_status register_subsets(weft_registry *registry);

#endif
