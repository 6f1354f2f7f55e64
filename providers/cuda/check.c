#include "providers/cuda/check.h"

weft_status check_cuda(cudaError_t error, const char *action)
{
    if (error == cudaSuccess) {
        return WEFT_OK;
    }
    return host->fail(error == cudaErrorMemoryAllocation ? WEFT_ERROR_MEMORY : WEFT_ERROR_PROVIDER,
                      "cuda: cannot %s: %s (error %d)", action, cudaGetErrorString(error),
                      (int)error);
}

void warn_cuda(cudaError_t error, const char *action)
{
    /* At exit the runtime may have gone first, and has then freed everything itself. */
    if (error != cudaSuccess && error != cudaErrorCudartUnloading) {
        host->log(WEFT_LOG_WARNING, "cuda: cannot %s: %s (error %d)", action,
                  cudaGetErrorString(error), (int)error);
    }
}
