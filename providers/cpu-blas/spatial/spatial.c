#include "providers/cpu-blas/spatial/spatial.h"

weft_status register_spatial(weft_registry *registry)
{
    TRY(register_conv_transpose(registry));
    TRY(register_deform_conv(registry));
    TRY(register_grid_sample(registry));
    TRY(register_pool(registry));
    TRY(register_regions(registry));
    TRY(register_resize(registry));
    return register_suppression(registry);
}
