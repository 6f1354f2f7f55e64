#include "providers/common/host.h"

const weft_host *host;

weft_status add_kernels(weft_registry *registry, const weft_kernel *kernels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weft_kernel kernel = kernels[i];
        kernel.size = sizeof(kernel);
        TRY(host->add_kernel(registry, &kernel));
    }
    return WEFT_OK;
}
