/* The operators that work over the axes after a batch and its channels. */
#ifndef CPU_BLAS_SPATIAL_H
#define CPU_BLAS_SPATIAL_H

#include "providers/common/shape.h"
#include "providers/cpu-blas/linear/linear.h"

/* Each registers the kernels of the file that it is named for. */
weft_status register_conv_transpose(weft_registry *registry);
weft_status register_deform_conv(weft_registry *registry);
weft_status register_grid_sample(weft_registry *registry);
weft_status register_pool(weft_registry *registry);
weft_status register_regions(weft_registry *registry);
weft_status register_resize(weft_registry *registry);
weft_status register_suppression(weft_registry *registry);

#endif
