/* The number that a tensor of one element holds, in host memory, whatever its type. */
#ifndef PROVIDERS_COMMON_OPS_SINGLE_VALUE_H
#define PROVIDERS_COMMON_OPS_SINGLE_VALUE_H

#include "providers/common/shape.h"
#include "providers/common/types.h"

double real_value(const weft_tensor *tensor);

/* A float is truncated and stops at the limits, and NaN gives 0. A uint64 wraps around. */
int64_t whole_value(const weft_tensor *tensor);

#endif
