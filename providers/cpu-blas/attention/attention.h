/* Attention, apart from the node that asks for it. */
#ifndef CPU_BLAS_ATTENTION_H
#define CPU_BLAS_ATTENTION_H

#include "providers/common/attention.h"
#include "providers/cpu-blas/attention/stack.h"
#include "providers/cpu-blas/linear/product.h"

/*
 * Reserves whole cache lines at `*end`, which counts floats and stays at SIZE_MAX once it has
 * overflowed. Returns where they begin.
 */
size_t reserve_floats(size_t *end, size_t rows, size_t columns);

/*
 * The floats of working memory that attend() needs, or SIZE_MAX if they are too many. Reads only
 * sizes, and none of the output's may be 0.
 */
size_t attention_floats(const attention *job, const multiplier *by, size_t threads);

/* A query's result has the same bits whatever the threads and the other queries. */
weft_status attend(const weft_call *call, const attention *job, const multiplier *by, float *spare);

/* Part of register_attention(). */
weft_status register_rotary(weft_registry *registry);

#endif
