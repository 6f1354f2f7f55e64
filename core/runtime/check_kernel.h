/* What the check_kernels key does: trials that hold a kernel to the rules of provider.h. */
#ifndef CORE_RUNTIME_CHECK_KERNEL_H
#define CORE_RUNTIME_CHECK_KERNEL_H

#include "core/runtime/execute.h"

/*
 * Tries a step's kernel on copies of the inputs that it is about to get, and changes no slot's
 * memory. A breach is WEFT_ERROR_PROVIDER. If the kernel refuses the inputs, that is the result.
 */
weft_status check_kernel(weft_context *context, const step *self);

#endif
