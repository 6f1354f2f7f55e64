/* Turns what CUDA returns into errors. */
#ifndef CUDA_CHECK_H
#define CUDA_CHECK_H

#include <cuda_runtime_api.h>

#include "providers/common/host.h"

/* `action` completes "cannot ...", as in "copy to the device". */
weft_status check_cuda(cudaError_t error, const char *action);

/* For clean-up, which has no caller to tell and must not replace the text of an earlier error. */
void warn_cuda(cudaError_t error, const char *action);

#endif
