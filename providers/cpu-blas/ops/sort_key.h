/* Puts elements of any real type in order, so that selecting and sorting are written once. */
#ifndef CPU_BLAS_OPS_SORT_KEY_H
#define CPU_BLAS_OPS_SORT_KEY_H

#include "providers/cpu-blas/ops/convert.h"

/* Every NaN gets this key, which is above those of the other floats. */
#define NAN_KEY UINT64_MAX

/* Makes integers that compare as the elements do. Both zeros get the same key. */
void make_sort_keys(uint64_t *keys, strip from, size_t count);

#endif
